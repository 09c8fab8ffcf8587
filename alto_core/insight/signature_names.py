"""Names for mutational signatures, such as "C>T at CpG" or "Deletions at microhomology"."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import entr, rel_entr

from ..tables.channels import DBS78, SBS96, Scheme

# A second motif joins a name if it stands out at least this much as well as the first.
_SECOND_MOTIF = 0.3
# A spectrum is flat if it is as even as one that is spread over this share of the channels.
_FLAT = 0.7


def signature_names(scheme: Scheme, channels: pd.Index, beta: np.ndarray) -> list[str]:
    """Name each row of `beta` after the one or two motifs that most exceed an even spectrum."""
    motifs, members = _motifs(scheme)
    shares = beta @ members[scheme.channels.get_indexer(channels)]
    even = members.mean(axis=0)
    # The divergence of "in the motif or not" favours the widest motif that holds the mutations.
    scores = rel_entr(shares, even) + rel_entr((1 - shares).clip(0), 1 - even)
    scores[shares <= even] = 0
    # A context that explains nearly as much as its whole class says more.
    detail = even**-0.2
    overlap = members.T @ members > 0
    is_flat = np.exp(entr(beta).sum(axis=1)) >= _FLAT * len(members)
    chosen: list[list[int]] = []
    for row, own, flat in zip(scores, shares, is_flat, strict=True):
        first = int((row * detail).argmax())
        # The second motif is judged within what the first one leaves.
        rest = (own / max(1 - own[first], 1e-9)).clip(0, 1), even / (1 - even[first])
        later = (1 - own[first]) * rel_entr(*rest) * ~overlap[first]
        second = int((later * detail).argmax())
        has_second = later[second] > _SECOND_MOTIF * row[first]
        chosen.append([] if flat else [first, second] if has_second else [first])
    namesakes = defaultdict(list)
    for k, best in enumerate(chosen):
        namesakes[frozenset(best)].append(k)
    names = [_written([motifs[m] for m in best]) or "Flat spectrum" for best in chosen]
    for shared, group in namesakes.items():
        # The topic that has most of its motifs keeps the plain name.
        purest = max(group, key=lambda k: shares[k, list(shared)].sum()) if shared else None
        for k in group if len(group) > 1 else ():
            if k != purest:
                lead = shares[k] - shares[[j for j in group if j != k]].max(axis=0)
                extra = motifs[int((lead * detail).argmax())]
                names[k] = f"{names[k] if shared else 'Flat'}, more {extra}"
    return [name[0].upper() + name[1:] for name in names]


def _written(motifs: list[str]) -> str:
    """Two motifs share what they have in common, as in `C>T and C>G at TpC`."""
    parts = [motif.partition(" at ") for motif in motifs]
    if len(parts) == 2 and parts[0][2] == parts[1][2] and ">" in motifs[0]:
        return f"{parts[0][0]} and {motifs[1]}"
    if len(parts) == 2 and parts[0][0] == parts[1][0]:
        return f"{motifs[0]} and {parts[1][2]}"
    return ", ".join(motifs)


@cache
def _motifs(scheme: Scheme) -> tuple[list[str], np.ndarray]:
    """The motifs' names, and which channels (rows) belong to each (columns)."""
    describe = {SBS96: _substitution, DBS78: _doublet}.get(scheme, _indel)
    described = [describe(channel) for channel in scheme.channels]
    names = list(dict.fromkeys(name for own in described for name in own))
    return names, np.array([[name in own for name in names] for own in described], float)


def _substitution(channel: str) -> list[str]:
    before, change, after = channel[0], channel[2:5], channel[6]
    base = change[0]
    contexts = f"{before}p{base}", f"{base}p{after}", f"{before}p{base}p{after}"
    # CpC and TpT would not say which of the two bases changes.
    sides = {0: f"{contexts[0]}pN", 1: f"Np{contexts[1]}"}
    clear = [sides[i] if it == f"{base}p{base}" else it for i, it in enumerate(contexts)]
    return [change, *(f"{change} at {context}" for context in clear)]


def _doublet(channel: str) -> list[str]:
    return [f"{channel[:2]}>NN", channel]


def _indel(channel: str) -> list[str]:
    size, kind, base, length = channel.split(":")
    event = "deletions" if kind == "Del" else "insertions"
    if base == "M":
        return ["deletions at microhomology"]
    if size == "1":
        run = " in long runs" if int(length) >= 4 else " in short runs"
        return [f"1 bp {base} {event}", f"1 bp {base} {event}{run}"]
    where = " at repeats" if int(length) else " outside repeats"
    return [event + where, f"{'5+' if size == '5' else size} bp {event}{where}"]
