"""What a bound model is made of, and the services that features are written against."""
