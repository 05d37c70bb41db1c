"""Earthquake catalogues and their products."""
