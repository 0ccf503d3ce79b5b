"""Parses boards incrementally from a text file or pipe."""
