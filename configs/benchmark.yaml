# Tagged entities that come in fixed splits, with the same label ids in every run.
task: ner
input:
  splits:
    train: examples/data/tagged/train.conll
    test: examples/data/tagged/test.conll
labels: [PER, LOC, ORG] # Spans of any other type are left out of the loss, and reported.
tokenizer: google-bert/bert-base-german-cased
tokenize:
  max_length: 128
  overflow: windows # A long sentence loses no token.
output:
  path: out/benchmark
