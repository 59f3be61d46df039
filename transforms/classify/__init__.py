"""Turns the classes or scores of rows into `labels`."""
