"""What upstream tools put in their tables beside the counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..ids import pattern, share


@dataclass(frozen=True)
class Dialect:
    """A table is in this dialect if it has all the columns in `marks` (lower case).

    `ids` is the column of IDs. `counts` matches the columns that hold counts, and captures the name
    in each. `ignored` columns are dropped, and `marks` kept as annotation. A table with `stacked`
    holds one table for each value of that column. One with a `refusal` cannot be used.
    """

    name: str
    marks: tuple[str, ...]
    samples_in: str | None = "columns"
    ids: str | None = None
    counts: str | None = None
    ignored: tuple[str, ...] = ()
    stacked: str | None = None
    refusal: str | None = None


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
    Dialect("featureCounts table", ("geneid", "chr", "start", "end", "strand", "length")),
    Dialect("Bracken report", ("taxonomy_lvl", "new_est_reads"), counts="(new_est_reads)"),
    Dialect("Bracken table", ("taxonomy_id", "taxonomy_lvl"), counts="(.+)_num"),
    Dialect(
        "MetaPhlAn profile", ("clade_name", "relative_abundance"), counts="(relative_abundance)"
    ),
    Dialect("Salmon counts", ("effectivelength", "numreads"), counts="(NumReads)"),
    Dialect("kallisto counts", ("eff_length", "est_counts"), counts="(est_counts)"),
    Dialect("RSEM counts", ("effective_length", "expected_count"), counts="(expected_count)"),
    Dialect("QIIME table", ("otu id",), None),
)

FEATURE_FACT = pattern(
    r"(ncbi|clade)?.?tax(on|onomy)?.?id|entrez.*|(gene|transcript|seq(uence)?|otu|asv).?(id|length)"
    r"|confidence|chr(om(osome)?)?|length|start|end|strand|gc(.?content)?|e.?value|identity"
)
SAMPLE_FACT = pattern(
    r"(host.)?(age|bmi|ph|sex|gender|weight|height|temp(erature)?|depth|days?|weeks?|months?|years?"
    r"|time(.?point)?|date|visit|batch|plate|lane|rep(licate)?|group|treatment|dose|cohort|condition"
    r"|label|outcome|status|block|cage|lat(itude)?|long?(itude)?|elevation|altitude|salinity|score"
    r"|(subject|patient|participant|donor|site|plot|run|mouse|sample)(.?id)?|id|library.?size"
    r"|diagnosis|disease|diet|location|season)([ _.]+\(?[a-zµ°%/]{1,6}\)?\.?)?"
)
TOTAL = pattern(r"(grand|row|col(umn)?)?.?(totals?|sums?)([ _.]?(reads|counts?|abundance))?:?")
# What people work out from the counts and keep beside them.
STATISTIC = pattern(
    r"((row|col(umn)?|base|overall).?)?(mean|average|avg|median|st(an)?d(ard)?.?(dev(iation)?|err(or)?)"
    r"|st.?dev|variance|minimum|maximum|prevalence)s?([ _.]?(reads|counts?|(rel\w*.)?abundance))?:?"
    r"|((n|num(ber)?|no|raw|input|filtered|mapped)[ _.]*(of.)?)?reads|read.?(counts?|depth)"
    r"|(seq(uencing)?|sampling).?depth|lib(rary)?.?size|p.?val(ue)?|p.?adj|log2?.?(fc|fold.?change)"
)
DIVERSITY = pattern(
    r"(alpha.?)?(shannon(.?wiener)?|(inv(erse)?|gini)?.?simpson|chao.?1|pielou|faith|fisher.alpha"
    r"|(species.)?richness|evenness|diversity|observed.(otus|asvs|features|species)|goods.coverage)"
    r"('?s)?([ _.]?(index|diversity|entropy|evenness|pd|[hdej]))?"
    r"|n(count|feature)_\w+|n_(counts|genes|umis?)"
)
# Also genes (MAX, ACE) and samples (SD), so these are summaries only beside one of the above.
SHORT_SUMMARY = pattern(r"sd|std|se|sem|var|cv|min|max|range|iqr|n|fdr|ace|chao|pd|observed|sobs")
_MEASUREMENT = pattern(
    r"(.*[ _.])?(length|width|height|depth|mass|weight|diameter|area|volume|temperature)([ _.(].*)?"
    r"|.{3,}[ _.(\[]([mck]m|[mkµu]g|ml|ppm|°c|[mµu](g|mol)[/_.]d?l)[)\].]?"
)
# HTSeq's and STAR's counters of reads that went to no gene.
COUNTER = pattern(
    r"X?__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)


def find_dialect(names: list[str]) -> Dialect:
    present = {key(name) for name in names[:12]}
    for dialect in _DIALECTS:
        counted = not dialect.stacked or any(name.startswith("num") for name in present)
        if counted and present.issuperset(dialect.marks):
            return dialect
    return PLAIN


def are_measurements(names: pd.Index | np.ndarray) -> bool:
    """Whether most are the names of sizes, or end in units."""
    return share(names, _MEASUREMENT) > 0.5


def key(name: str) -> str:
    return name.lstrip("# ").lower()
