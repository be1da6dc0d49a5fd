"""A graph as array code: NumPy for whatever the data alone decide, JAX for the rest."""
