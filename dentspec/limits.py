"""Limits on size and nesting. Each is far above real use; past one, dentspec refuses before doing the work."""
