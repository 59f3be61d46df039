# Cleaned text without copies, and its word counts. With no tokenizer there are no ids:
#   corpusmill run configs/clean-only.yaml --input posts.csv --output out/clean
output:
  formats: [jsonl, csv] # jsonl is exact, and csv is for a spreadsheet.
