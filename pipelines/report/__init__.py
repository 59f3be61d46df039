"""What a run tells people: the summary, the dataset card and report.html."""
