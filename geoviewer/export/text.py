"""File names and messages in a form that any file or screen can hold."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ufffe\uffff]")


def encodable(text: str) -> str:
    """With escapes for the lone surrogates that stand for a file name's undecodable bytes."""
    return text.encode(errors="backslashreplace").decode()


def printable(text: str) -> str:
    """With escapes for control characters too, which XML forbids and spreadsheets act on."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), encodable(text))
