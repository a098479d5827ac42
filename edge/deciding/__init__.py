"""From similarities to a name, at a stated rate of error."""
