"""A baseline: the failures that a team knows of, each with its reason."""
