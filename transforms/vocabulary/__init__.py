"""Count words, and extend the tokenizer with those that it does not know."""
