"""New data on a spec's design, from true values of its parameters."""
