"""Moving a whole box under a passphrase. docs/storage.md describes the file and the rules."""
