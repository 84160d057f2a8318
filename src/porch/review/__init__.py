"""Reviews: what reviewers are asked, what their replies mean, and the builder's answers."""
