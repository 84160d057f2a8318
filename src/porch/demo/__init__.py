"""`porch demo`: a sample repository, and a script that stands in for an agent."""
