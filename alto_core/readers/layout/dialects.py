"""The table layouts of upstream tools, which put columns of their own among the counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """The layout that one tool writes, recognised by having all the columns in `marks` (lower
    case).

    `ids` is the column of IDs. `counts` is a pattern that matches the names of the count columns,
    and captures the name to give each. `ignored` columns are dropped, and the other `marks` become
    annotations. If `stacked` names a column, the file holds one table for each of its values. If
    there is a `refusal`, the table cannot be used, and that is the error message.
    """

    name: str
    marks: tuple[str, ...]
    samples_in: str | None = "columns"
    ids: str | None = None
    counts: str | None = None
    ignored: tuple[str, ...] = ()
    stacked: str | None = None
    refusal: str | None = None


KRAKEN = (
    "This is a Kraken report, which counts each read at every rank. Combine the samples' reports "
    "with kraken-biom or Bracken, and bring that table."
)
_READS = "estimated_number_of_reads_from_the_clade"
PLAIN = Dialect("Delimited text", (), None)
_DIALECTS = (
    Dialect(
        "mothur shared file",
        ("label", "group"),
        "rows",
        ids="group",
        ignored=("label", "numotus", "numasvs", "numphylos"),
        stacked="label",
    ),
    Dialect("mothur count table", ("representative_sequence", "total"), ignored=("total",)),
    Dialect(
        "mothur taxonomy summary",
        ("taxlevel", "rankid", "taxon"),
        refusal="This summary counts each read at every rank. Bring the .shared file.",
    ),
    *(
        Dialect(
            "DADA2 statistics",
            ("input", "filtered", step),
            refusal="These are the reads left after each step of DADA2. Bring its sequence table.",
        )
        for step in ("denoised", "denoisedf", "merged", "nonchim", "non-chimeric")
    ),
    Dialect("Kraken reports", ("tot_all", "tot_lvl"), refusal=KRAKEN),
    Dialect("KrakenUniq report", ("reads", "taxreads", "rank"), refusal=KRAKEN),
    Dialect("MetaPhlAn profile", ("clade_name", _READS), counts=f"({_READS})"),
    Dialect("featureCounts table", ("geneid", "chr", "start", "end", "strand", "length")),
    Dialect("Bracken report", ("taxonomy_lvl", "new_est_reads"), counts="(new_est_reads)"),
    Dialect("Bracken table", ("taxonomy_id", "taxonomy_lvl"), counts="(.+)_num"),
    Dialect("Bracken table", ("tax_id", "tax_level"), counts="(.+)_num"),
    Dialect(
        "MetaPhlAn profile", ("clade_name", "relative_abundance"), counts="(relative_abundance)"
    ),
    Dialect("Salmon counts", ("effectivelength", "numreads"), counts="(NumReads)"),
    Dialect("kallisto counts", ("eff_length", "est_counts"), counts="(est_counts)"),
    Dialect("RSEM counts", ("effective_length", "expected_count"), counts="(expected_count)"),
    Dialect("QIIME table", ("otu id",), None),
)


def find_dialect(names: list[str]) -> Dialect:
    present = {key(name) for name in names[:12]}
    for dialect in _DIALECTS:
        counted = not dialect.stacked or any(name.startswith("num") for name in present)
        if counted and present.issuperset(dialect.marks):
            return dialect
    return PLAIN


def key(name: str) -> str:
    return name.lstrip("# ").lower()
