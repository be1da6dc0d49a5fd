"""Dental anatomy as arrays: tooth numbers, surfaces, neighbor graphs, and chains of teeth."""
