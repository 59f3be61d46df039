"""The output folder: who may write to it, and how a new dataset takes the old one's place."""
