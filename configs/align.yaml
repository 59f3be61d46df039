# Translations from two languages' word vectors and a small dictionary.
#   corpusmill align configs/align.yaml
source: examples/data/vectors/en.vec
target: examples/data/vectors/de.vec
dictionary: examples/data/vectors/train.txt
test: examples/data/vectors/test.txt
method: whitened
measure: csls
top_k: 10
output:
  path: out/align
