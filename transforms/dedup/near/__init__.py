"""Near-duplicates: MinHash finds the candidates, and each is verified exactly."""
