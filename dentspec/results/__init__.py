"""What a fit gives: its summary, its verdict, its draws, and the folder that holds them."""
