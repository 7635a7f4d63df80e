"""Service changes as they are stored, made and undone, and the plan that they give."""
