"""Landslide susceptibility: five methods and the choice between them."""
