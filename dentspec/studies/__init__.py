"""Simulation studies: scenarios by fitted specs by replicates."""
