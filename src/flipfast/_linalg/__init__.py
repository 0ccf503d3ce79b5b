"""Linear algebra that every backend shares. docs/algorithms.md explains it."""
