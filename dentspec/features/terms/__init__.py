"""What a formula may add up."""
