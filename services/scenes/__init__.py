"""Reading satellite scenes and their cloud masks."""
