"""What is particular to one platform's records, in a file for each."""
