# A labelled table, ready for transformers' Trainer and for Keras.
task: classification
input:
  paths: examples/data/reviews.csv
  label_column: label
tokenizer: google-bert/bert-base-german-cased
tokenize:
  max_length: 128
split: {train: 0.8, validation: 0.2}
stratify_by: label # Each class gets those shares exactly.
output:
  path: out/reviews
  formats: [parquet, tfrecord]
