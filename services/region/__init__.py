"""The prepared region on disk: its layers, zones and places, and the way to run over it."""
