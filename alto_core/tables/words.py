"""Documents as counts of words, and which words are too common or too rare to fit."""

import re
from collections.abc import Sequence
from functools import cache
from unicodedata import category, normalize

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from . import limits
from .preparation import Preparation
from .wording import counted

_LINK = re.compile(r"\b(?:https?://|www\.)\S+")
# Words are split at apostrophes, which leaves these pieces of "don't" and "we'll".
_CONTRACTIONS = "aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren wouldn"
# Thai, Japanese and Chinese, which put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{8}")


def count_words(texts: Sequence[str]) -> tuple[sparse.csr_array, pd.Index, list[str]]:
    """Counts (documents × words), the words in alphabetical order, and notes.

    Every word is counted, so that the same rule serves fitted and new documents.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(preprocessor=_plain, token_pattern=_word(), dtype=np.int32)
    try:
        counts = sparse.csr_array(vectorizer.fit_transform(texts))
    except ValueError:
        raise InputError("The documents hold no words. Choose a column of text.") from None
    limits.check_shape(counts.shape, counts.nnz)
    counts.sort_indices()
    notes = []
    if unspaced := sum(bool(_UNSPACED.search(text, 0, 500)) for text in texts):
        notes.append(
            f"In {counted(unspaced, 'document')}, the script has no spaces between words, so whole "
            "phrases were counted as words. Segment such text first."
        )
    return counts, pd.Index(vectorizer.get_feature_names_out(), dtype=str), notes


def word_filters(
    counts: sparse.csr_array, words: pd.Index, plan: Preparation
) -> list[tuple[np.ndarray, str]]:
    """For each of the plan's filters of words, a mask of those that stay, and why the rest go."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop = [*ENGLISH_STOP_WORDS, *_CONTRACTIONS.split()] if plan.stop_words == "english" else []
    found_in = np.bincount(counts.indices, minlength=len(words))
    most = plan.max_prevalence * counts.shape[0] + 1e-9
    return [
        (~words.isin(stop), "on the list of English stop words"),
        (found_in >= plan.min_documents, f"in under {plan.min_documents:,} documents"),
        (found_in <= most, f"in over {plan.max_prevalence * 100:g}% of documents"),
    ]


def _plain(text: str) -> str:
    # NFKC also undoes the ligatures, such as "ﬁ", of text that was copied from a PDF.
    return _LINK.sub(" ", normalize("NFKC", text).lower().replace("\xad", ""))


@cache
def _word() -> str:
    """A letter, and then one or more letters, digits or marks.

    scikit-learn's own pattern counts numbers, and breaks words at marks, such as Hindi's vowels.
    """
    marks = "".join(chr(code) for code in range(0x300, 0x2000) if category(chr(code))[0] == "M")
    return rf"(?<![^\W_])[^\W\d_](?:[^\W_]|[{marks}])+"
