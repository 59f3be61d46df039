# Continue training German BERT on scraped posts.
#   corpusmill run configs/german-posts.yaml --input 'posts/*.jsonl' --output out/posts
tokenizer: google-bert/bert-base-german-cased
clean:
  plain_punctuation: true # German BERT has no „ “ – …, and would make UNK of them.
filter:
  languages: [de] # Else the first new entries are the letters of other scripts.
vocabulary:
  add: 900
  method: frequency # The most frequent unknown words, one token each.
tokenize:
  max_length: 128
split: {train: 0.98, validation: 0.02}
