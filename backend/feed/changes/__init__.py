"""Service changes: cancelled trips, closed stops and runs cut short."""
