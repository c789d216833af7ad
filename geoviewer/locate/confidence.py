"""From evidence to a confidence, and from a confidence to a status."""

import math

from geoviewer.locate.square import Survey

LOCATED, UNCERTAIN = 0.9, 0.3
LOCATED_SUPPORT, SURE_SUPPORT = 0.07, 0.12


def match_confidence(support: float) -> float:
    return _logistic(math.log(LOCATED / (1 - LOCATED)) + 12 * math.log(max(support, 1e-3) / LOCATED_SUPPORT))


def paper_confidence(survey: Survey) -> float:
    return _logistic(20 * (survey.agreement - 0.7))


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
