"""Running chains until they have converged."""
