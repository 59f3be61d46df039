"""Tells a row's language, and keeps the rows in the wanted ones."""
