"""Stage 1, parse: spec text to a `Spec`."""
