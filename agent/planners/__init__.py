"""What decides the next step: a model, or the built-in planner."""
