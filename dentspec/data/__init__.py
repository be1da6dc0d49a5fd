"""Stage 2, prepare: files and the data statements to a `Dataset`."""
