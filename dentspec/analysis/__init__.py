"""What is worked out from a finished run: statistical checks, and the tables that a feature promises."""
