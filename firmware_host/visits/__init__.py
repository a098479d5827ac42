"""Pictures of recent visits, kept for a few days if the owner asks. See docs/admin.md."""
