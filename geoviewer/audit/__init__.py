"""How a flight's recorded poses disagree with its photos, and what that points to."""

from collections.abc import Sequence

from geoviewer.audit.model import Audit, Cause, Disagreement, Finding
from geoviewer.geo.results import Record

__all__ = ["Audit", "Cause", "Disagreement", "Finding", "audit"]


def audit(records: Sequence[Record]) -> Audit:
    return Audit("No photo was compared.")
