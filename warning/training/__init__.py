"""Fitting models on the landslides that a user has mapped."""
