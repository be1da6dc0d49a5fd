"""What a fitted model expects of new rows, or of its own."""
