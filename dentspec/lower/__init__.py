"""Stage 5, lower: a `BoundModel` and a `Plan` to a `Program`."""
