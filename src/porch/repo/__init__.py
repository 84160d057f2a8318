"""git: checkouts, snapshots of their content, commits and branches."""
