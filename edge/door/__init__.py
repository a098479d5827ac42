"""Who may open the door, when, and what they must show first."""
