"""Triggers turn stored observations into assessments."""
