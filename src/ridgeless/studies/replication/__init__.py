"""The market-timing study of Kelly, Malamud and Zhou (2024), beside its published figures."""

from ridgeless.studies.replication.result import Replication
from ridgeless.studies.replication.run import replicate

__all__ = ["Replication", "replicate"]
