"""The science: arrays in, arrays out. No files, clock, network or settings."""
