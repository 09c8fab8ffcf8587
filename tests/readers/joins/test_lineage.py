import pandas as pd
import pytest

from alto_core.readers.joins.join import with_taxonomy

COUNTS = ",f1,f2,f3\nk,1,2,3\nm,4,5,7\n"


@pytest.fixture
def table(read_text):
    return read_text(COUNTS, samples_in="rows")


@pytest.mark.parametrize(
    "lineage",
    [
        "k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__",
        "D_0__Bacteria;D_1__Firmicutes;D_2__Bacilli;__",
        'Bacteria(100);"Firmicutes"(99);Bacilli(80);unclassified(80);',
        "Root;Bacteria;Firmicutes;Bacilli",
        "k__Bacteria|p__Firmicutes|c__Bacilli",
        "k:Bacteria(1.00),p:Firmicutes(0.98),c:Bacilli(0.90)",
        "['k__Bacteria', 'p__Firmicutes', 'c__Bacilli']",
    ],
)
def test_lineages_become_clean_ranks(lineage, table):
    joined = with_taxonomy(table, pd.DataFrame({"taxonomy": [lineage]}, index=["f2"]))
    assert joined.ranks == ("Kingdom", "Phylum", "Class")
    assert joined.taxonomy.loc["f2"].tolist() == ["Bacteria", "Firmicutes", "Bacilli"]
    assert joined.taxonomy.loc["f1"].isna().all()
