# A corpus to share, with no links, handles, addresses or account numbers.
# Names in the text stay: read docs/sharing.md first.
#   corpusmill run configs/sharing.yaml --input 'posts/*.jsonl' --output out/to-share
clean:
  personal: mask
  phone_regions: [DE, AT, CH] # Where the writers live.
  # With a key in CORPUSMILL_PSEUDONYM_KEY, people can be told apart without being named:
  # mentions: pseudonym
filter:
  retweets: true
output:
  formats: [parquet, jsonl]
