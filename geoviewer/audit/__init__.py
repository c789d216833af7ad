"""How a flight's recorded poses disagree with its photos, and what that points to."""

from geoviewer.audit.examine import audit
from geoviewer.audit.labels import RECORDED, Label, corrected_labels
from geoviewer.audit.model import Audit, Cause, Disagreement, Finding

__all__ = ["RECORDED", "Audit", "Cause", "Disagreement", "Finding", "Label", "audit", "corrected_labels"]
