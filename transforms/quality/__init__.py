"""The quality rules of Gopher and FineWeb, with thresholds for each language."""
