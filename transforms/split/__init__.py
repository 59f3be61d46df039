"""Assign each row to a split."""
