"""Rain-induced landslide hazard, from daily totals to zone levels."""
