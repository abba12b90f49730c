"""A study's conclusions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A conclusion in one sentence, and the numbers behind it."""

    claim: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}"
