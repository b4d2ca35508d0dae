"""The keyless planner: spans become goals, a policy pursues them, templates word the facts."""
