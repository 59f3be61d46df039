# The sample posts, cleaned and tokenized with up to 25 new words.
# Paths count from the folder that you run in.
input:
  paths: examples/data/posts.jsonl
  keep_columns: [id]
tokenizer: google-bert/bert-base-german-cased
vocabulary:
  add: 25
split: {train: 0.9, validation: 0.1}
output:
  path: out/demo
  formats: [parquet, tfrecord]
