"""Pull requests, what comes back from them, and merging."""
