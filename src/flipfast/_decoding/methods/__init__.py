"""One module for each method of proof, with its planner beside it. Each implements a protocol of ../method.py."""
