"""The interactive agent that a person plans with: its launch, name, memory and skills."""
