"""From the files that the config names to the prepared region."""
