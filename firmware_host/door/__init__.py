"""Door mode: the rules in edge/door, joined to the gallery, the links and the audit log."""
