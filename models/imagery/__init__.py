"""Finding landslides in a pair of scenes, and the figures of an inventory."""
