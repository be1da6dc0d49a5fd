"""One module for each family, term and measurement process. Each works on every target."""
