"""Where a graph runs. `choice.runner_for` gives the object that checks, launches and cancels."""
