"""Map one language's word vectors onto another's, and translate words with them."""
