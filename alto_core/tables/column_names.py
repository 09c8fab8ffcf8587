"""What a metadata column's name says about it."""

import re
from functools import lru_cache

# Nouns that name a subject column. The first group names individuals. The second is the fallback,
# and includes units whose members live together.
SUBJECTS = (
    "subject|subj|patient|participant|individual|person|donor|volunteer|infant|child|woman"
    "|mouse|rat|animal|pid|ptid|usubjid",
    "host|baby|mother|cage|litter|family|household|plot|tank",
)
TIME = (
    r"\b(time|timepoint|tp|visit|date|age|gw|ga|gest\w*|dpi"
    r"|hours?|days?|weeks?|wk|months?|years?)\b"
)
BATCH = r"\b(run|batch|plate|lane|flow ?cell|sequencer|extraction|barcode|primer|kit|library)\b"
TECHNICAL = rf"{BATCH}|\b(well|depth|reads)\b"
_ID = "(id|identifier|no|num|number|code|name)"


def says(name: object, pattern: str) -> bool:
    return bool(re.search(pattern, _words(str(name))))


def is_named(name: object, nouns: str) -> bool:
    """Whether the name is one of `nouns`, or the ID of one: "PatientID", but not "patient_age"."""
    return says(name, rf"^(host |study |anonymi[sz]ed )?({nouns}) ?{_ID}?$|\b({nouns}) ?id$")


def is_id(name: object) -> bool:
    return says(name, r"\bid$") or is_named(name, "|".join(SUBJECTS))


@lru_cache(4096)
def _words(name: str) -> str:
    """A name in words: "host subject id" for host_subjectID, and "gw coll" for GWcoll."""
    return " ".join(re.findall(r"[A-Z]{2,}|[A-Z]?[a-z]+|[A-Z]", name)).lower()
