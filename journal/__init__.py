"""What was sent, answered, finished and approved."""
