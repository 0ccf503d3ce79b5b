"""The definition of a puzzle: its grid, buttons, target and pickled form."""
