# One day of posts. The Airflow DAG adds each day's input, output and dedup.against.
# Ids must mean the same on every day: to add words, extend once and name that tokenizer/ here.
tokenizer: google-bert/bert-base-german-cased
tokenize:
  max_length: 128
split: {train: 0.98, validation: 0.02}
