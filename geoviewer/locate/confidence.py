"""From evidence to a confidence, and from a confidence to a status."""

import math

from geoviewer.locate.square import Survey

LOCATED, UNCERTAIN = 0.9, 0.3
SURE_EVIDENCE = 7.0  # enough to stop a search
_MOST = 0.99  # some things, such as running tracks, are built alike everywhere
_LINKED_WIDTHS = 0.1  # of the photo: how near the truth a located centre has to be


def match_confidence(evidence: float, tries: int) -> float:
    """The chance that a place is right, given its evidence and how many places and headings it won against."""
    return _MOST * _logistic(3 * (evidence - 2.6 - 0.28 * math.log(max(tries, 1))))


def linked_confidence(root_confidence: float, radius_widths: float) -> float:
    """For a photo placed through overlaps. A doubtful match would misplace many, so its doubt counts threefold."""
    near_enough = 1 - math.exp(-3 * (_LINKED_WIDTHS / radius_widths) ** 2)
    return max(min(1 - 3 * (1 - root_confidence), near_enough), 0.0)


def paper_confidence(survey: Survey) -> float:
    return _MOST * _logistic(18 * (survey.agreement - 0.48))


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
