"""A known table, dressed up as people do, is read exactly or asked about."""

import csv
import io

import numpy as np
import pytest

from alto_core.errors import AmbiguousInput, DoubtfulLines

GENERA = (
    "Blautia Dorea Rothia Gemella Prevotella Sneathia Bacteroides Roseburia Veillonella Listeria"
)
TOTALS = ["Total", "Sum", "All", "Gesamt", "Grand total", ""]


def insert(rng, lines, line, place=None):
    lines.insert(rng.integers(len(lines) + 1) if place is None else place, line)


def dressed(rng, names, facts, words):
    """One side's lines: a name, and either the places that it sums or a maker of its cells."""
    lines = [(name, [i]) for i, name in enumerate(names)]
    if rng.random() < 0.4:
        cut = rng.integers(2, len(names) - 1)
        first, second = (["Control total", "Treated total"], ["Gut", "Skin"])[rng.integers(2)]
        insert(rng, lines, (second, list(range(cut, len(names)))), len(lines))
        insert(rng, lines, (first, list(range(cut))), cut)
    if rng.random() < 0.5:
        insert(rng, lines, (rng.choice(TOTALS), list(range(len(names)))))
    for name in rng.permutation(facts)[: rng.integers(3)]:
        insert(rng, lines, (name, lambda: rng.integers(20, 300)))
    for name, levels in list(words.items())[: rng.integers(2)]:
        insert(rng, lines, (name, lambda levels=levels: rng.choice(levels)))
    return lines


def sheet(seed):
    rng = np.random.default_rng(seed)
    n, v = rng.integers(6, 20), rng.integers(6, 11)
    samples = [f"{('S', 'M0', 'Sample_')[seed % 3]}{i + 1}" for i in range(n)]
    features = [f"OTU{j + 1}" for j in range(v)] if seed % 2 else GENERA.split()[:v]
    counts = rng.poisson(rng.gamma(0.8, 150, (n, v)))
    down = dressed(
        rng, samples, ["Length", "Confidence"], {"Phylum": ["Firmicutes", "Bacteroidota"]}
    )
    across = dressed(rng, features, ["Age", "BMI", "Weight"], {"Sex": ["F", "M"]})

    def cell(rows, columns):
        if callable(rows) or callable(columns):
            return (
                ""
                if callable(rows) and callable(columns)
                else (rows if callable(rows) else columns)()
            )
        return counts[np.ix_(rows, columns)].sum()

    cells = [["Sample", *(name for name, _ in across)]]
    cells += [[name, *(cell(rows, columns) for _, columns in across)] for name, rows in down]
    if rng.random() < 0.5:
        cells[0][0] = "Taxon"
        cells = [list(row) for row in zip(*cells, strict=True)]
    blank = [""] * len(cells[0])
    for _ in range(rng.integers(2)):
        insert(rng, cells, blank)
    if rng.random() < 0.5:
        cells = [["Gut study, raw counts", *blank[1:]], *[blank] * rng.integers(2), *cells]
    text = io.StringIO()
    csv.writer(text, delimiter=",;\t"[rng.integers(3)]).writerows(cells)
    return text.getvalue(), samples, features, counts


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_a_decorated_table_is_read_exactly_or_asked_about(first, read_text):
    exact = 0
    for seed in range(first, first + 50):
        text, samples, features, counts = sheet(seed)
        try:
            table = read_text(text)
            exact += 1
        except DoubtfulLines as doubts:
            # A truthful answer must then give the table.
            real = [name for name in doubts.choices if name in {*samples, *features}]
            table = read_text(text, as_features=real, ignore=list(doubts.choices.keys() - real))
        except AmbiguousInput:
            continue
        assert (list(table.samples), list(table.features)) == (samples, features), seed
        np.testing.assert_array_equal(table.counts.toarray(), counts, str(seed))
    assert exact >= 10
