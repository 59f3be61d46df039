# From WARC or WET files to shuffled token files. It needs the extra `web`.
#   corpusmill run configs/web-crawl.yaml --input 'crawl/*.warc.gz'
preset: documents
input:
  paths: examples/data/crawl.warc
tokenizer: openai-community/gpt2
filter:
  quality: true
dedup:
  near: true
  lines: true
shuffle: true
split: {train: 0.99, validation: 0.01}
output:
  path: out/crawl
  formats: [parquet, megatron]
