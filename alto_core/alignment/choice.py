"""Suggest a number of topics, or say why there is none. docs/choosing-k.md gives the rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from ..display import Details, Printable
from ..models.gains import BAR, LOW_BAR, MAX_SUGGESTED_K
from ..models.heldout import HeldOut
from .align import Alignment

COMPARED = ("product", "transport")

Verdict = Literal["clear", "likely", "no clear K", "try a wider range"]


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Printable):
    """A suggested number of topics, with the evidence for it.

    `supported` are the Ks that the data support about equally, whether or not they were fitted. `k`
    is the smallest of them that was fitted, or None, and `runners_up` are the other fitted ones.
    `reason` explains the verdict in one sentence. All of these come from the scores in `held_out`,
    which is None if the table has too few samples.

    `paths` (method, m, n_topics, n_paths) and `topics` (method, m, n_topics, k, coherence,
    refinement) are the alignment's own diagnostics. They are computed when first read.
    """

    k: int | None
    verdict: Verdict
    reason: str
    supported: tuple[int, ...]
    runners_up: tuple[int, ...]
    held_out: HeldOut | None
    _align: Callable[[str], Alignment]

    @property
    def paths(self) -> pd.DataFrame:
        return self._diagnostics[0]

    @property
    def topics(self) -> pd.DataFrame:
        return self._diagnostics[1]

    @cached_property
    def _diagnostics(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return diagnostics([self._align(method) for method in COMPARED])

    @property
    def subject(self) -> str:
        """The column whose subjects were held out whole, or "" if samples were held out singly."""
        return self.held_out.subject if self.held_out else ""

    def _headline(self) -> str:
        return self.reason if self.k is None else f"K = {self.k}. {self.reason}"

    def _details(self) -> Details:
        facts = {"Verdict": self.verdict, "Supported Ks": ", ".join(map(str, self.supported))}
        return Details(
            facts | {"Subject": self.subject or "none"},
            self.held_out.scores if self.held_out else None,
        )


def choose(align: Callable[[str], Alignment], held_out: HeldOut | None) -> Choice:
    """Suggest a K from the held-out scores.

    `align` gives the alignment by a method, of models in order of rising K.
    """
    supported = supported_ks(held_out)
    sizes = {model.n_fitted for model in align(COMPARED[0]).models}
    fitted = tuple(k for k in supported if k in sizes)
    k, runners_up = fitted[0] if fitted else None, fitted[1:]
    verdict: Verdict
    if held_out is None or not supported:
        verdict, reason = "no clear K", f"There is no clear K: {_why_none(held_out)}"
    elif k is None:
        missing = f"the data support K = {_range_text(supported)}, which was not fitted"
        verdict, reason = "try a wider range", f"Try a wider range: {missing}"
    else:
        verdict, reason = "clear" if held_out.span.is_clear else "likely", _reason(held_out)
        if k != supported[0]:
            reason += f" (the smallest of those that was fitted is K = {k})"
    return Choice(k, verdict, f"{reason}.", supported, runners_up, held_out, align)


def supported_ks(held_out: HeldOut | None) -> tuple[int, ...]:
    first, last = held_out.span[:2] if held_out else (1, 1)
    return tuple(range(first, last + 1)) if first > 1 else ()


def diagnostics(alignments: Sequence[Alignment]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `paths` and `topics` tables of a `Choice`, which need no held-out scores."""
    paths = _stack({one.method: one.n_paths() for one in alignments})
    scores = _stack({one.method: one.topics for one in alignments})
    scores = paths.merge(scores).query("k <= n_topics").reset_index(drop=True)  # Not held topics.
    return paths, scores[["method", "m", "n_topics", "k", "coherence", "refinement"]]


def commonest_path_count(alignment: Alignment) -> int:
    """The number of paths that occurs in most models.

    This is the rule of the method's authors. It gives a first guess at K without further fits.
    """
    counts = alignment.n_paths()["n_paths"].value_counts()
    return int(counts.index[counts == counts.max()].to_series().median())


def _reason(held_out: HeldOut) -> str:
    first, last, _, is_capped = held_out.span
    held = f"held-out {'subjects' if held_out.subject else 'samples'}"
    words = f"K = 2 explained {held} better than a single topic"
    if first > 2:
        words = (
            f"Up to K = {first}, the variation explained in {held} grew by a relative {BAR:.0%} "
            "or more per added topic"
        )
    if last > first:
        words += (
            f"; from there to K = {last}, topics added {100 * LOW_BAR:.0f}–{BAR:.0%} on average"
        )
    if is_capped and held_out.max_k == MAX_SUGGESTED_K:
        words += ", and no larger K was considered"
    elif is_capped:
        words += ", and the table is too small to support more"
    else:
        words += f", and further topics added less than {LOW_BAR:.0%}"
    return words + (f", so K = {first}–{last} are about equally good" if last > first else "")


def _why_none(held_out: HeldOut | None) -> str:
    if held_out is None:
        return "too few samples have counts to hold some out"
    if not held_out.recurs:
        return "two halves of the table give unrelated topics"
    return "no model predicts held-out samples better than a single topic"


def _range_text(ks: Sequence[int]) -> str:
    return f"{ks[0]}–{ks[-1]}" if len(ks) > 1 else str(ks[0])


def _stack(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["method"]).reset_index("method").reset_index(drop=True)
