"""A backtest against each published objection to it."""

from ridgeless.studies.audit.result import Audit
from ridgeless.studies.audit.run import audit

__all__ = ["Audit", "audit"]
