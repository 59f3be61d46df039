"""Repair text and strip what a model should not learn."""
