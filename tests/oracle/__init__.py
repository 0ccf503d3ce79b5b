"""Slow reference implementations that compute expected results. They share no logic with flipfast."""
