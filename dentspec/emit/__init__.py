"""A graph as BUGS text with its data, and as a bundle that runs without dentspec."""
