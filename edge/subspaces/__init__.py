"""Sets of feature vectors as subspaces, and their comparison by canonical angles.

Every basis is float32 with one direction a row: (rank, features).
"""
