"""What a DEM says about the ground: its shape, its drainage and a first susceptibility."""
