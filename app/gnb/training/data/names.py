"""What a column's name says about it."""

import re

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")
_ID_WORDS = {"id", "uuid", "guid"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postalcode", "plz"}
_NUMBERING_WORDS = {"index", "idx", "row", "rownames", "no", "nr", "number", "key", "serial", "#"}
_NUMBERED_THINGS = {"account", "client", "customer", "employee", "invoice", "member"}
_NUMBERED_THINGS |= {"participant", "patient", "person", "student", "subject", "user"}
# customerid, but not paid, lipid or grid
_JOINED_ID = re.compile(r"(?!.*(a|ac|b|flu|gr|hum|lip|liqu|rap|sol|val)ids?$).*ids?")
_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__")


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name.lower()))


def is_id(name: str) -> bool:
    words = _words(name)
    return bool({words[0], words[-1]} & _ID_WORDS)


def is_code(name: str) -> bool:
    words = _words(name)
    return words[-1] in _CODE_WORDS and "of" not in words  # not lines of code


def is_numbering(name: str) -> bool:
    """Say whether it may be an id's name. The values must show the rest."""
    *first, last = _words(name)
    is_thing = last in _NUMBERED_THINGS and not first  # not spend per customer
    return is_thing or last in _NUMBERING_WORDS or bool(_JOINED_ID.fullmatch(last))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)] or [""]
