"""Takes in trackers' messages, queues them, and applies them to the progress of runs."""
