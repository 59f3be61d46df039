"""Numbers the rows that share a value, across all parts."""
