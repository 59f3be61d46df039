# Blocks of posts for causal language-model training, without near-duplicates and scraps.
# For articles, books or code, start from web-crawl.yaml, which has `preset: documents`.
#   corpusmill run configs/language-model.yaml --input 'posts/*.jsonl' --output out/blocks
preset: posts
tokenizer: openai-community/gpt2
clean:
  keep_line_breaks: true
filter:
  min_words: 3
  min_letter_share: 0.5
dedup:
  near: true
tokenize:
  pack: true
  max_length: 1024
split: {train: 0.99, validation: 0.01}
