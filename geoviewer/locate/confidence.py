"""From evidence to a confidence, and from a confidence to a status."""

import math

from geoviewer.locate.square import Survey

LOCATED, UNCERTAIN = 0.9, 0.3
_LINKED_WIDTHS = 0.1  # of the photo: how near the truth a located centre has to be
SURE_EVIDENCE = 5.0  # beyond any wrong place seen, so a search may stop


def match_confidence(evidence: float, tries: int) -> float:
    """The chance that a place is right, given its evidence and how many were tried before it was found."""
    return _logistic(7.5 * (evidence - 2.8 - 0.12 * math.log(max(tries, 1))))


def linked_confidence(root_confidence: float, radius_widths: float) -> float:
    """For a photo placed through overlaps. A doubtful match must not lend its doubt to many, so it counts fivefold."""
    near_enough = 1 - math.exp(-3 * (_LINKED_WIDTHS / radius_widths) ** 2)
    return max(min(1 - 5 * (1 - root_confidence), near_enough), 0.0)


def paper_confidence(survey: Survey) -> float:
    return _logistic(20 * (survey.agreement - 0.7))


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
