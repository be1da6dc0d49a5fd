"""Fallible binary readings of a true state."""
