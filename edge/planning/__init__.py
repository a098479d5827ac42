"""Which view of a face would help most."""
