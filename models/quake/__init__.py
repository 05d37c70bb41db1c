"""Shaking from an earthquake, and the landslides that it sets off."""
