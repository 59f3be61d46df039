# Pairs for fine-tuning T5.
# For mBART, NLLB or M2M100, set tokenize.source_language and target_language in place of the prefix.
task: translation
input:
  paths: examples/data/pairs.tsv
  source_column: en
  target_column: de
tokenizer: google-t5/t5-small
tokenize:
  prefix: "translate English to German: "
  max_length: 128
  max_target_length: 128
output:
  path: out/translation-pretrained
