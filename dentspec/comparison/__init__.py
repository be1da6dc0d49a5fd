"""Comparing saved fits by how well they predict: LOO, K-fold, DIC, DIC3 and hold-out errors."""
