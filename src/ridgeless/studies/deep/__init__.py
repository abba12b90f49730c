"""The study behind `ridgeless deep`: train an ensemble on examples, and score it on others."""
