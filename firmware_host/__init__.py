"""The running box. A frame goes from sources, through service and a mode, to links."""
