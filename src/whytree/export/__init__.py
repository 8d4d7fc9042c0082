"""A model in other forms, each of which gives the same answers."""
