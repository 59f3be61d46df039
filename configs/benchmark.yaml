# Tagged entities that come in fixed splits, with the same label ids in every run:
#   corpusmill run configs/benchmark.yaml --set 'input.splits={train: a.conll, test: b.conll}' --output out/benchmark
task: ner
labels: [PER, LOC, ORG] # Spans of any other type are left out of the loss, and reported.
tokenizer: google-bert/bert-base-german-cased
tokenize:
  max_length: 128
  overflow: windows # A long sentence loses no token.
