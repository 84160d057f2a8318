"""The interactive agent that a person plans with: its launch, its name, its memory and its skills."""
