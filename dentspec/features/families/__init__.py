"""How a variable arises from its predictor."""
