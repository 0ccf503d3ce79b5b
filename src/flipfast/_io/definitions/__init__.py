"""Converts the arguments of a puzzle's constructors to `Rules`, and back."""
