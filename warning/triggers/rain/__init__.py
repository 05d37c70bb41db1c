"""The rain trigger."""
