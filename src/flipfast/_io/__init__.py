"""Parses boards in every input format into packed integers, and builds the errors for invalid input."""
