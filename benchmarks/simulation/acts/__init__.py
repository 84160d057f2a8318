"""What the user, the agent and the second clone do."""
