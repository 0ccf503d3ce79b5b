"""The terminal game of `flipfast play`."""
