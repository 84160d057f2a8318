"""What runs when, and where: many projects on one machine, or on Temporal's workers."""
