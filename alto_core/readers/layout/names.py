"""Judge from its name, not its position, whether a numeric row or column is counts."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...tables import ids
from ...tables.numbers import mask
from .. import vocabulary as words
from .roles import Finding, Lines, Mark

_AMPLICONS = (ids.ASV, ids.OTU, ids.HASH, ids.SEQUENCE, ids.LINEAGE)
_DOCUMENT = ids.pattern(r"(doc|document|text)[ _.-]?\d+")
_LOWER_CASE = re.compile(r"[a-z]{2,}")
_SYMBOL = re.compile(r"[A-Za-z][A-Za-z\d-]{1,4}")
_TAXON = re.compile(r"[A-Z][a-z]{3,}([ _.-][A-Za-z][a-z]+)?")
_DESCRIBES = Mark("metadata", "named like a description or a summary")
_MAY_DESCRIBE = Mark("doubtful", "named like a description, but could be counts")
UNLIKE = "named unlike the others"
_MAX_ODD_NAMES = 30


def informative_names(lines: Lines, others: Lines) -> dict[int, str]:
    """The names that could show a line not to be counts, by position.

    Serial IDs are left out. So are the words of a document-term table, and names such as LAT among
    genes, which only happen to look like metadata.
    """
    names = pa.array(lines.names, pa.large_string())
    is_serial = mask(pc.match_substring_regex(names, r"\d|[ACGT]{12}|.{60}"))
    is_serial &= ~mask(pc.match_substring_regex(names, r"(?i)chao|log2|total"))
    numeric = lines.names[lines.counts]
    is_vocabulary = len(numeric) > 50 and ids.share(numeric, _LOWER_CASE) > 0.9
    if is_vocabulary or ids.share(others.names[others.counts], _DOCUMENT) > 0.5:
        is_serial |= mask(pc.utf8_is_lower(names))
    found = {i: lines.names[i] for i in np.flatnonzero(lines.counts & ~is_serial).tolist()}
    symbols = [i for i, name in found.items() if words.ALSO_GENE_SYMBOL.fullmatch(name)]
    for i in symbols if symbols and ids.are_genes(numeric) else ():
        del found[i]
    return found


def by_name(lines: Lines, informative: dict[int, str], are_features: bool) -> Iterator[Finding]:
    """Find the lines that are named like metadata or summaries.

    The side matters: no taxon is called Age and no sample Mean, but a sample may well be called
    Treatment or End.
    """
    kinds = [words.STATISTIC, words.DIVERSITY] if are_features else [words.STATISTIC]
    summaries = [i for i, name in informative.items() if _is_any(name, *kinds)]
    certain, doubtful = list(summaries), []
    for i, name in informative.items():
        is_metadata = (
            are_features and words.SAMPLE_METADATA.fullmatch(name) and not _has_peers(name, lines)
        )
        is_short = summaries and words.SHORT_SUMMARY.fullmatch(name)
        if is_metadata or words.FEATURE_ID.fullmatch(name) or (is_short and len(name) > 1):
            certain.append(i)
        elif is_short or words.FEATURE_ANNOTATION.fullmatch(name):
            doubtful.append(i)
    rest = np.delete(lines.names, [*lines.marks, *certain, *doubtful])
    if not len(rest):
        return
    # A name is only doubtful if it resembles the rest, as a word among words or a gene symbol among
    # symbols does.
    kinds = [words.ENDS_IN_A_NOUN] if are_features else []
    if are_features and ids.share(rest, _LOWER_CASE) > 0.9:
        kinds.append(_LOWER_CASE)
    if ids.share(rest, _SYMBOL) > 0.7 and not series(lines):
        kinds.append(words.ALSO_GENE_SYMBOL)
    alike = [i for i in certain if _is_any(informative[i], *kinds)]
    alike = [i for i in alike if i not in summaries or _LOWER_CASE.fullmatch(informative[i])]
    yield [*doubtful, *alike], _MAY_DESCRIBE
    yield certain, _DESCRIBES


def odd_names(lines: Lines, informative: dict[int, str], are_features: bool) -> list[int]:
    """The few names that are unlike the rest, where those are amplicons or a numbered series."""
    numeric = lines.names[lines.counts]
    if are_features and ids.share(numeric, *_AMPLICONS) > 0.5:
        found = np.flatnonzero(lines.counts).tolist()
        for kind in _AMPLICONS:
            found = [i for i in found if not kind.fullmatch(lines.names[i])]
    else:
        found = [i for i, name in informative.items() if lines.counts[i] and name]
        if len(numeric) - len(found) < max(2 * len(found), 4) or len(series(lines)) == 0:
            return []
    expected = [ids.LATIN, words.LEFTOVER] if are_features else [words.CONTROL]
    if are_features and any(ids.LATIN.fullmatch(lines.names[i]) for i in found):
        # If some taxa have Latin names, other capitalised words may be taxa too.
        expected.append(_TAXON)
    if are_features and found and ids.are_genes(numeric):
        expected.append(_SYMBOL)
    found = [i for i in found if not _is_any(lines.names[i], *expected)]
    return found if len(found) <= _MAX_ODD_NAMES else []


def unnamed(lines: Lines) -> list[int]:
    """The lines with no name, if they are few. A line of totals often has none."""
    found = np.flatnonzero(lines.counts & (lines.names == ""))
    return found.tolist() if 4 * len(found) < lines.counts.sum() else []


def series(lines: Lines) -> set[str]:
    """The stems of the numbered series, such as S1, S2, S3, that make up most of the names."""
    some = ids.subsample(lines.names[lines.counts])
    stems = Counter(stem for name in some if (stem := ids.stem(name)) != name)
    common = {stem: count for stem, count in stems.most_common(8) if count > 1}
    return set(common) if 2 * sum(common.values()) > len(some) else set()


def is_written_like_the_rest(name: str, lines: Lines) -> bool:
    """Whether it is a word in the same case as most names, as `Dorea` is among other genera."""
    some = ids.subsample(lines.names[lines.counts])
    words_only = [other for other in some if other.isalpha()] if name.isalpha() else []
    cases = (str.islower, str.isupper, str.istitle)
    return any(case(name) and 2 * sum(map(case, words_only)) > len(some) for case in cases)


def _is_any(name: str, *kinds: re.Pattern[str]) -> bool:
    return any(kind.fullmatch(name) for kind in kinds)


def _has_peers(name: str, lines: Lines) -> bool:
    """Whether a name such as `Group A` is one of several that begin alike, and so not metadata."""
    first, *rest = re.split(r"[ _.]", name, maxsplit=1)
    lead = name[: len(first) + 1]
    return bool(rest) and sum(other.startswith(lead) for other in lines.names[:1000]) > 2
