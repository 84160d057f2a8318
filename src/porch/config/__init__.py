"""Settings, from the user's home and the main checkout."""
