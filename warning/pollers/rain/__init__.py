"""The sources of rain."""
