"""Drop rows that are of no use for training, each with its reason."""
