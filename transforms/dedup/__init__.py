"""Find copies across the whole corpus, and in earlier ones."""
