"""A user's own functions, as steps."""
