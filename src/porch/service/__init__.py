"""Many projects at once: side by side on one machine, or on Temporal workers."""
