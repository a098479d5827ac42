"""Distils the feature network from the teacher."""
