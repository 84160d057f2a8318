"""Where issues and pull requests live: one provider each, behind `base.Forge`."""
