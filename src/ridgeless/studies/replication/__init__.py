"""The market-timing study of Kelly, Malamud and Zhou (2024), beside its published figures."""
