# Cleaned text without copies, and its word counts, with no token ids.
#   corpusmill run configs/clean-only.yaml --input posts.csv --output out/clean
output:
  formats: [jsonl, csv] # jsonl is exact, and csv is for a spreadsheet.
