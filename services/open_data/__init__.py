"""Public data that need no account: terrain, land cover, places and population."""
