"""Stage 4, plan: the choices that make a `BoundModel` fast on one engine."""
