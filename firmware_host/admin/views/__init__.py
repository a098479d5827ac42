"""The pages and forms, a file for each subject."""
