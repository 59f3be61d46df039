# Pairs with a word dictionary for each language, for examples/translate.py.
# For two files that match line by line, give input.paths and input.target_paths and no columns.
task: translation
input:
  paths: examples/data/pairs.tsv
  source_column: de
  target_column: en
tokenizer: words
vocabulary:
  size: 8000 # Rarer words become UNK, so that the model learns what to do with one.
tokenize:
  max_length: 64
split: {train: 0.97, validation: 0.03}
output:
  path: out/translation-scratch
