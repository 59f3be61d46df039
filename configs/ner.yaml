# Entity annotations as token labels for BERT.
# Add spacy to the formats for DocBin files.
task: ner
input:
  paths: examples/data/entities.jsonl
tokenizer: google-bert/bert-base-german-cased
ner:
  language: de
  label_later_subwords: false
output:
  path: out/ner
  formats: [parquet]
