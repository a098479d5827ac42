"""The gallery: who is enrolled, and their crops. docs/storage.md describes the files."""
