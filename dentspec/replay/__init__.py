"""A model at given values of its unknowns: its likelihood, its distributions, and draws from it."""
