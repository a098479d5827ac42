"""The public training sets, and the labels that the teacher gives them."""
