"""Whether a fitted model could have given its data, and how much its priors matter."""
