"""What all stages share: batches, parked parts, shuffles, storage and errors."""
