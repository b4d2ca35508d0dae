"""The coordinator: loop, limits, planners, tools and answer checks."""
