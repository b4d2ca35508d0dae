"""Binds the parts that a model wrote to their cells. An exact fault sends a draft back; a doubt is marked."""
