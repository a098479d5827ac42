"""The options of `run`, and what it prints. `replay` borrows some."""
