"""What all fitted models share: forests, spatial splits and scores."""
