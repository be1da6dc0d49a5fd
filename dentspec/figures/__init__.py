"""Pictures. Matplotlib is imported only from here."""
