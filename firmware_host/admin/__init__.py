"""The admin page, which the service serves. docs/admin.md describes it."""
