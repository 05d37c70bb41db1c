"""Rain from station files, web services and grids, and its record by station and day."""
