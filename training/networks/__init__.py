"""What the three networks share: their form, their optimiser and their export."""
