"""Files as people have them, into numbered Arrow batches."""
