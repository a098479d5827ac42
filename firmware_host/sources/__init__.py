"""Where frames come from. `source.open_source` chooses among the kinds."""
