"""Runs calls on many boards. An `Operation` defines the result, a `Plan` binds it to a solver, and `Driver` runs it."""
