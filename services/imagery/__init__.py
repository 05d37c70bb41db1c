"""Where satellite scenes come from: Planet, STAC catalogues and deliveries on disk."""
