"""Deep regression ensembles: layers of ridge blocks. Start at `state.py`, then `network.py`."""
