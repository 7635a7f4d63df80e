"""Takes each fix through tracking and assignment. Plain Python."""
