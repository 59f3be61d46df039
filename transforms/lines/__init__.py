"""Removes the lines that recur in many documents."""
