"""Find rows whose values show that they are not counts: totals, subtotals, means and fractions.

To judge columns, pass the transpose. The search runs on a small dense digest of the table, in which
each cell is the sum of a few columns, so a row that sums others in the table does so there too.

Small counts often add up by chance, so a match is weighed in bits: about the number of binary
digits that agree. It must exceed the bits that were spent in searching for it.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from ...tables import ids
from ..vocabulary import LEFTOVER, SAYS_TOTAL, TOTAL
from .names import is_written_like_the_rest, series
from .roles import Finding, Lines, Mark

_DIGEST_CELLS = 2**20
_MAX_UNKNOWNS = 200
_MIN_BITS = 6


def digest(values: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A dense summary of the table, in which each row has up to 48 sums of columns.

    The columns are spread over those in the mask `columns`. Rows outside the mask `rows` are 0.
    """
    places = np.flatnonzero(columns)
    most = max(_DIGEST_CELLS // len(rows), 6)
    places = places[:: -(-len(places) // most)]
    groups = np.arange(len(places)) * min(len(places), 48) // len(places)
    adding = sparse.csr_array((np.ones(len(places)), (np.arange(len(places)), groups)))
    cells = (values[:, places] @ adding).toarray()
    cells[~rows] = 0
    return np.nan_to_num(cells, copy=False, posinf=0, neginf=0)


def find_fractions(cells: np.ndarray, lines: Lines) -> Iterator[Finding]:
    """A few rows of fractions among whole counts, and a row that is the mean of the others."""
    n, stems = lines.counts.sum(), series(lines)
    shares = (np.abs(cells - np.rint(cells)) > 1e-9).mean(axis=1)
    found = np.flatnonzero(shares)
    are_few = len(found) <= min(3, n // 4) and cells.shape[1] > 1 and (shares[found] > 0.5).all()
    are_few = are_few and cells[shares == 0].max() > 1  # Proportions may be mostly 0 and 1.
    if are_few and not any(ids.stem(name) in stems for name in lines.names[found]):
        for i in found:
            is_alike = is_written_like_the_rest(lines.names[i], lines)
            yield [i], Mark("doubtful" if is_alike else "metadata", "fractions among whole counts")
    # Means are often rounded to two decimal places. That tolerance would match any row of small
    # proportions, so those get a tighter one.
    mean = cells.sum(axis=0) / max(n, 1)
    slack = 0.00501 if mean.max() > 1 else 1e-6 * mean.max()
    found = np.flatnonzero(np.abs(cells[:, mean.argmax()] - mean.max()) <= slack)
    found = found[(np.abs(cells[found] - mean) <= slack).all(axis=1)]
    if n > 3 and len(found) == 1 and len(set(mean)) > 2:
        is_serial = ids.stem(lines.names[found[0]]) in stems
        yield [] if is_serial else found, Mark("metadata", f"the mean of the other {lines.noun}s")


def find_sums(cells: np.ndarray, lines: Lines, named: list[int]) -> dict[int, np.ndarray]:
    """Map each row that is a sum of others to those rows. Subtotals are found before totals.

    `named` are the rows that are named like totals, which need less evidence.
    """
    sizes, is_part = cells.sum(axis=1), lines.counts.copy()
    # Hash each row to a random weighted sum of its cells. Whole coefficients keep the sums exact,
    # so a total's hash is the sum of its parts' hashes, and two rows rarely share one.
    hashes = cells @ np.random.default_rng(0).integers(1, 2**12, cells.shape[1])
    stems, unit = series(lines), _unit(cells)
    found: dict[int, np.ndarray] = {}
    largest = np.argsort(-sizes, kind="stable")[: np.clip(_DIGEST_CELLS // cells.size, 2, 60)]
    suspects = {*named, *largest.tolist(), *_sums_of_adjacent_rows(cells, hashes)}
    for i in sorted(suspects, key=lambda i: (sizes[i], i)):
        pool = np.flatnonzero(is_part & (hashes != hashes[i]))
        if not is_part[i] or len(pool) < 2 or sizes[i] <= 0:
            continue
        # By chance, a row is likelier to match in a table with more rows or with smaller numbers.
        needed = 0 if i in named else _MIN_BITS + 2 * np.log2(len(pool) + 1)
        is_serial = ids.stem(lines.names[i]) in stems
        proposals = _proposals(cells, hashes, pool, i, thorough=not is_serial)
        # A grand total sums whatever the subtotals sum.
        subtotalled = [(np.unique(np.concatenate(list(found.values()))), 0.0)] if found else []
        for parts, tried in chain(subtotalled, proposals):
            # The sum of all the other rows involves no search, so it needs the least evidence.
            bar = min(needed, _MIN_BITS) if len(parts) == len(pool) else needed + tried
            if _evidence(cells[i] / unit, cells[parts] / unit) > bar:
                found[i], is_part[i] = parts, False
                break
    return found


def find_totals(
    values: Any, cells: np.ndarray, lines: Lines, others: Lines, informative: dict[int, str]
) -> tuple[list[Finding], list[int]]:
    """Findings on the rows that are totals or may be, and the columns that totals leave blank."""
    named = [i for i, name in informative.items() if lines.counts[i] and SAYS_TOTAL.search(name)][
        :200
    ]
    sums, gaps = {}, np.zeros(len(others.names), bool)
    for i, parts in find_sums(cells, lines, named).items():
        stated, summed = values[[i]].toarray()[0], values[parts].sum(axis=0, dtype=float)
        used = others.counts & ((stated != 0) | (summed != 0))
        if np.isclose(stated, summed, rtol=1e-6)[used].mean() >= 0.75:
            sums[i] = parts
            gaps |= used & (stated == 0)
    left_out = lines.counts.copy()
    left_out[[*sums, *(j for parts in sums.values() for j in parts)]] = False
    stems = series(lines)
    serial = [i for i in sums if ids.stem(lines.names[i]) in stems and i not in named]
    unsure = serial if left_out.any() or len(serial) > 1 else []
    # A sum of a few among many may be a pooled sample, and says nothing about the rest.
    is_partial = 2 * left_out.sum() > lines.counts.sum() - len(sums)
    unsure = [i for i in sums if i not in named] if is_partial else unsure
    reason = f"equal to a sum of other {lines.noun}s"
    findings: list[Finding] = [
        (unsure, Mark("doubtful", reason)),
        (list(sums), Mark("total", reason)),
        *named_totals(cells, lines, named),
        (
            _nearly_the_sum(cells, lines, informative),
            Mark("doubtful", "nearly the sum of the others"),
        ),
    ]
    if sums and not is_partial and left_out.sum() <= max(3, lines.counts.sum() // 10):
        findings.append((left_out, Mark("doubtful", "left out of the totals")))
    if len(sums) > 1:  # The subtotal of a group of one repeats its only member.
        twins = np.flatnonzero((cells[1:] == cells[:-1]).all(axis=1) & (_bits(cells[1:]) > 20))
        findings.append(([*twins, *(twins + 1)], Mark("doubtful", "a copy, or a subtotal of one")))
    return findings, np.flatnonzero(gaps).tolist()


def named_totals(cells: np.ndarray, lines: Lines, named: list[int]) -> Iterator[Finding]:
    """Find the rows that are named like totals, whether or not they are a sum of others.

    A total from before some rows were filtered out is no longer a sum, but is still the largest.
    """
    sizes = cells.sum(axis=1)
    most = np.delete(sizes, named).max(initial=0)
    plain = [i for i in named if TOTAL.fullmatch(lines.names[i])]
    tops = np.delete(cells, named, axis=0).max(axis=0, initial=0) if plain else 0
    found = [i for i in plain if most and (not sizes[i] or (cells[i] >= tops).mean() >= 0.9)]
    yield found, Mark("total", "named like a total")
    stems = series(lines) if named else set()  # Total_RNA_1 and Total_RNA_2 are samples.
    found = [i for i in named if ids.stem(lines.names[i]) not in stems or sizes[i] > 2 * most]
    yield found if most else [], Mark("doubtful", "named like a total, but no sum of others")


def unlike_samples(values: Any, places: list[int], samples: Lines, features: Lines) -> list[int]:
    """Which rows at `places` do not look like samples.

    Such a row differs from the others in depth or spread, or is suspiciously close to their mean.
    """
    peers = np.setdiff1d(np.flatnonzero(samples.counts), places)
    if not places or len(peers) < 4 or features.counts.sum() < 6:
        return places
    peers = peers[:: len(peers) // 50 + 1]
    columns = np.flatnonzero(features.counts)
    cells = values[[*places, *peers]][:, columns[:: len(columns) // 20_000 + 1]].toarray()
    cells, n = np.nan_to_num(cells.astype(float)), len(places)
    depths = cells.sum(axis=1)
    shares = cells / np.maximum(depths, 1e-12)[:, None]
    spreads = shares.std(axis=1)
    distances = np.abs(shares - cells[n:].sum(axis=0) / max(depths[n:].sum(), 1e-12)).sum(axis=1)
    fits = (depths[:n] <= 2 * depths[n:].max()) & (depths[:n] >= np.median(depths[n:]) / 5)
    fits &= spreads[:n] >= 0.6 * np.median(spreads[n:])
    fits &= distances[:n] >= 0.5 * np.median(distances[n:])
    return np.array(places)[~fits].tolist()


def _nearly_the_sum(cells: np.ndarray, lines: Lines, informative: dict[int, str]) -> list[int]:
    """The largest row, if it is nearly the sum of the rest.

    It may be a total of rounded numbers, or one from before a few rows were deleted.
    """
    i = int(cells.sum(axis=1).argmax())
    if (
        i not in informative
        or ids.LATIN.fullmatch(informative[i])
        or LEFTOVER.fullmatch(informative[i])
    ):
        return []
    rest = cells.sum(axis=0) - cells[i]
    ratios = cells[i][rest > 0] / rest[rest > 0]
    is_near = len(ratios) > 4 and ratios.min() >= 0.97 and np.median(ratios) <= 1.15
    return [i] if is_near and lines.counts.sum() > 4 else []


def _sums_of_adjacent_rows(cells: np.ndarray, hashes: np.ndarray) -> list[int]:
    """The rows whose hash is the sum of those of two or more rows just above or just below."""
    edges = np.concatenate([[0], np.cumsum(hashes)])
    places, found = np.arange(len(hashes)), np.zeros(len(hashes), bool)
    for start, end in ((places, edges[:-1] - hashes), (places + 1, edges[1:] + hashes)):
        at, is_edge = _locate(edges, end)
        found |= is_edge & (np.abs(at - start) > 1)
    places = places[found]
    return places[_bits(cells[places]) > _MIN_BITS + 2 * np.log2(len(hashes))][:500].tolist()


def _locate(edges: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slack = 1e-12 * abs(edges[-1])
    at = np.searchsorted(edges, ends - slack).clip(max=len(edges) - 1)
    return at, np.abs(edges[at] - ends) <= slack


def _proposals(
    cells: np.ndarray, hashes: np.ndarray, pool: np.ndarray, i: int, thorough: bool
) -> Iterator[tuple[np.ndarray, float]]:
    """Sets of rows that row `i` may be the sum of, each with the bits spent in choosing it."""
    if hashes[pool].sum() < 2 * hashes[i]:
        yield pool, 0
    edges = np.concatenate([[0], np.cumsum(hashes[pool])])
    ends, is_run = _locate(edges, edges + hashes[i])
    for start in np.flatnonzero(is_run)[:3]:
        yield pool[start : ends[start]], 0
    if thorough and cells.shape[1] > 5:
        rows, each = cells[pool], np.log2(len(pool))
        out = _solve(rows, rows.sum(axis=0) - cells[i])
        yield np.delete(pool, out), min(len(out) * each, len(pool))
        parts = _solve(rows, cells[i])
        yield pool[parts], min(len(parts) * each, len(pool))


def _solve(rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The rows that seem to add up to the target, in any order, by non-negative least squares."""
    able = np.flatnonzero((rows <= target * (1 + 1e-6)).all(axis=1) & rows.any(axis=1))
    if not 0 < len(able) <= _MAX_UNKNOWNS or (rows[able].sum(axis=0) < 0.999 * target).any():
        return able[:0]
    from scipy.optimize import nnls  # It is slow to import, and many tables never get here.

    scaled = rows[able] / np.maximum(np.abs(target), 1e-9)
    norms = np.linalg.norm(scaled, axis=1)
    shares = nnls((scaled / norms[:, None]).T, (target > 0) * 1.0, maxiter=100 * len(able))[0]
    return able[shares / norms > 0.5]


def _evidence(row: np.ndarray, parts: np.ndarray) -> float:
    """The evidence, in bits, that `row` is the sum of `parts`; 0 unless most cells agree.

    Only cells that add up two or more non-zero numbers count.
    """
    summed = parts.sum(axis=0)
    agrees, used = np.isclose(row, summed, rtol=1e-6, atol=0), (row != 0) | (summed != 0)
    if agrees[used].mean() < 0.8:
        return 0
    return float(_bits(np.unique(row[agrees & (np.count_nonzero(parts, axis=0) > 1)].round())))


def _unit(cells: np.ndarray) -> Any:
    """The smallest step between values, by which they are divided before bits are counted.

    Multiples of 700 or of 1/300 match by chance as easily as small counts do.
    """
    if (cells == np.rint(cells)).all() and cells.max() < 2**53:
        return max(int(np.gcd.reduce(cells[cells > 0].astype(np.int64))), 1)
    steps = np.diff(np.sort(cells, axis=0), axis=0, prepend=0)
    tops = np.maximum(cells.max(axis=0), 1e-12)
    return np.where(steps > 1e-5 * tops, steps, tops).min(axis=0)


def _bits(cells: np.ndarray) -> np.ndarray:
    """About how many binary digits each row has. A fraction counts as 10, or three decimals."""
    return np.where(cells % 1 == 0, np.log2(1 + np.abs(cells)), 10).sum(axis=-1)
