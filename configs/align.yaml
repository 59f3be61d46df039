# corpusmill align configs/align.yaml --source en.vec --target fr.vec --dictionary train.txt
method: whitened
measure: csls
top_k: 10
output:
  path: out/align
