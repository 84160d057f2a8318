"""Agent CLIs: one provider each, behind `base.Harness`, and one launcher."""
