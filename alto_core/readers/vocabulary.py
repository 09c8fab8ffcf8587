"""Patterns for the names of rows and columns, by what such a line usually holds."""

import numpy as np
import pandas as pd

from ..tables.ids import pattern, share

FEATURE_ID = pattern(
    r"(ncbi|clade)?.?tax(on|onomy)?.?id|entrez.*|(gene|transcript|seq(uence)?|otu|asv).?(id|length)"
    r"|chr(om(osome)?)?"
)
FEATURE_ANNOTATION = pattern(
    r"(confidence|length|start|end|strand|gc(.?content)?|e.?value|identity|bootstrap|coverage)"
    r"( ?\(.{1,4}\))?"
)
ALSO_GENE_SYMBOL = pattern(r"lat|lon|chr|gc|max|min|ace|sd|se|cv|var|n|pd|ph|id|run|rep|cage")
# Names that are normal among numbered features, such as "Other", and among numbered samples, such
# as "Blank".
LEFTOVER = pattern(
    r"\W*(\d.*|other.*|un(assigned|classified|known|identified).*|NA|rest|chloroplasts?)?"
)
CONTROL = pattern(
    r".*(blank|control|ctrl|mock|neg|pos|ntc|pool|water|h2o|zymo|kit|input|undetermined|inoculum).*"
    r"|[np]c|wt|ko"
)
# Names of sample metadata. They may end in a unit, as "Age (y)" does, but Sample_KO and Site A are
# the names of samples.
SAMPLE_METADATA = pattern(
    r"(?!sample[ _.]+(?!id|no|num|name|type|code|date|day|time|site|size|depth))"
    r"(?!(subject|patient|donor|mouse|site|plot|group|treatment|condition)[ _.]+[a-z]$)"
    r"(host.)?(age|bmi|ph|sex|gender|weight|height|temp(erature)?|depth|days?|weeks?|months?|years?"
    r"|time(.?point)?|date|visit|batch|plate|lane|rep(licate)?|group|treatment|dose|cohort|condition"
    r"|label|outcome|status|block|cage|lat(itude)?|long?(itude)?|elevation|altitude|salinity|score"
    r"|(subject|patient|participant|donor|site|plot|run|mouse|sample)(.?id)?|id|library.?size"
    r"|diagnosis|disease|diet|location|season)([ _.]+\(?[a-zµ°%/]{1,6}\)?\.?)?"
)
# Names such as "Day gecko" and "Mouse lemur", which begin like metadata but may be features.
ENDS_IN_A_NOUN = pattern(
    r"(?!host|library|sample)[a-z]+[ _.]+"
    r"(?!(day|week|month|year|hour|gram|met(er|re))s?$|number|code|name|type|group|point|score"
    r"|status|class|level|index|date|time)[a-z]{4,}"
)
TOTAL = pattern(r"(grand|row|col(umn)?)?.?(totals?|sums?)([ _.]?(reads|counts?|abundance))?:?")
SAYS_TOTAL = pattern(rf"(?<![a-z])((sub)?totals?|sum)(?![a-z])|^({TOTAL.pattern})$")
TEST_RESULT = pattern(
    r"(adj.?)?p.?val(ue)?(.adj)?|p.?adj|(avg.)?log2?.?(fc|fold.?change)|lfcSE|AveExpr|logCPM"
)
# Statistics that people compute from the counts and keep in the same sheet.
STATISTIC = pattern(
    r"((row|col(umn)?|base|overall).?)?(mean|average|avg|median|st(an)?d(ard)?.?(dev(iation)?|err(or)?)"
    r"|st.?dev|variance|minimum|maximum|prevalence)s?([ _.]?(reads|counts?|(rel\w*.)?abundance))?:?"
    r"|((n|num(ber)?|no|raw|input|filtered|mapped)[ _.]*(of.)?)?reads|read.?(counts?|depth)"
    r"|(seq(uencing)?|sampling).?depth|lib(rary)?.?size|" + TEST_RESULT.pattern
)
DIVERSITY = pattern(
    r"(alpha.?)?(shannon(.?wiener)?|(inv(erse)?|gini)?.?simpson|chao.?1|pielou|faith|fisher.alpha"
    r"|(species.)?richness|evenness|diversity|observed.(otus|asvs|features|species)|goods.coverage)"
    r"('?s)?([ _.]?(index|diversity|entropy|evenness|pd|[hdej]))?"
    r"|n(count|feature)_\w+|n_(counts|genes|umis?)"
)
# These can also be genes (MAX, ACE) or samples (SD), so they count as summaries only if the table
# also has a `STATISTIC` or a `DIVERSITY`.
SHORT_SUMMARY = pattern(
    r"sd|std|se|sem|var|cv|min|max|range|iqr|n|stat|fdr|ace|chao|pd|observed|sobs"
)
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


def are_measurements(names: pd.Index | np.ndarray) -> bool:
    """Whether most of the names are those of physical measurements, or end in a unit."""
    return share(names, _MEASUREMENT) > 0.5


SAMPLE_WORD = pattern(
    r"#?\s*(samples?|subject|patient|participant|specimen|library|run|cell|barcode|doc(ument)?"
    r"|site|plot|station|tumou?r(.sample.barcode)?|donor|individual|mouse|animal)"
    r"([ _.-]?(ids?|names?|no|number|code|barcode|accession))?"
)
FEATURE_WORD = pattern(
    r"#?\s*(z?otus?|asvs?|features?|genes?|tax(on|a|onomy)?|species|genus|family|phylum|clade"
    r"|sequence|lineage|word|term|token|transcript|target|symbol|ensembl(.gene)?|entrez(.?gene)?"
    r"|mutation.?types?|channel|context|pathway|gene.?family|function|ko|peak|probe|protein)"
    r"([ _.-]?(ids?|names?|symbol|no|number))?"
)
ID_WORD = pattern(r"|#.*|.*([ _.-]|(?-i:(?<=[a-z])(?=I)))id|ids?|names?|index|x|row.?names?|no\.?")


def is_id_name(name: str) -> bool:
    return any(word.fullmatch(name) for word in (ID_WORD, SAMPLE_WORD, FEATURE_WORD))
