"""The audit log. docs/rights.md describes its records, and docs/storage.md its file."""
