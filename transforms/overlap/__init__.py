"""Drops the rows that share a long run of words with a test set."""
