"""Entity spans that follow the text through cleaning, and become token labels."""
