"""The examples: where each table comes from, how it is fitted, and what to look at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ...analysis.plan import Plan, TourStep
from ...models.settings import FitSettings
from ...models.simulation import simulate
from ...readers.read import read_counts
from ...tables.preparation import Preparation
from ...tables.table import CountTable
from .downloads import Source

SIMULATED_KS = tuple(range(1, 11))


@dataclass(frozen=True)
class Example:
    """An example. `load` makes its table from the files in `sources`; a simulation has none."""

    title: str
    field: str
    summary: str
    credit: str
    load: Callable[..., CountTable]
    plan: Plan
    steps: tuple[TourStep, ...]
    sources: tuple[Source, ...] = ()


def _step(words: str, **view: object) -> TourStep:
    fields = {"method": Plan.method, **view}
    return TourStep(words, {name: str(value) for name, value in fields.items()})


def _read_ms_gut(counts: Path, metadata: Path) -> CountTable:
    table = read_counts(counts, metadata)
    assert table.metadata is not None
    healthy = table.metadata["Host_disease"] == "1HealthyControl"
    frame = table.metadata.copy()
    frame.insert(0, "Diagnosis", healthy.map({True: "Healthy", False: "MS"}))
    return replace(table, metadata=frame)


_SIMULATION_CREDIT = "Simulated after Fukuyama, Sankaran and Symul, 2023"
_MS_GUT = ("WilliamH-R/BioStatistics", "af18e6ec5279f931ec9e3a1ac5925ab68b355971")
_MS_MAP = {"map": "umap", "transform": "clr", "neighbors": 4, "min_dist": 0.01}

_ALL = (
    Example(
        "Vaginal microbiome",
        "16S amplicons",
        "2,179 samples from pregnancy, as in the topic alignment paper.",
        "Callahan et al., PNAS 2017, from the R package alto",
        read_counts,
        Plan("Vaginal microbiome", ks=tuple(range(1, 19)), subject="SubjectID", example="vaginal"),
        (
            _step(
                "At K = 12, L. iners, L. crispatus, L. gasseri and L. jensenii each lead a topic.",
                model="K12",
            ),
            _step(
                "The largest Lactobacillus topics are dark: they recur at every K.",
                model="K12",
                flow_color="coherence",
            ),
            _step(
                "At K = 7, the Megasphaera topic shrinks as a pregnancy goes on, also when "
                "adjusted for the sequencing run.",
                model="K7",
                tab="groups",
                group_by="GWcoll",
                adjust='["Run"]',
                among="{}",
                topic=3,
            ),
        ),
        (
            Source(
                "lasy/alto",
                "22948e1cf34ae30a6363c6544f1843864ae25866",
                "data/vm_data.rda",
                "6137bae75e965e0a8afcbff83459dbef2dc6c24ad7851bae3c3613574c7f4abd",
            ),
        ),
    ),
    Example(
        "Gut microbiome in MS",
        "16S amplicons",
        "Gut genera in multiple sclerosis and in health. Does a map tell the two apart?",
        "BioProject PRJNA721421, from WilliamH-R/BioStatistics",
        _read_ms_gut,
        Plan(
            "Gut microbiome in MS",
            preparation=Preparation(exclude=("NA",), shares_of="rest"),
            ks=tuple(range(1, 19)),
            subject="host_subject_id",
            example="ms-gut",
        ),
        (
            _step(
                "On the UMAP of CLR values, healthy and MS samples show no clear split.",
                model="K5",
                map_color="column:Diagnosis",
                **_MS_MAP,
            ),
            _step(
                "At K = 5, Bifidobacterium is concentrated in one topic, the darkest.",
                model="K5",
                find="Bifidobacterium",
                **_MS_MAP,
            ),
            _step(
                "Each added topic helps a little less, with no sharp drop: K = 11 to 17 "
                "are about equally good.",
                model="K11",
                tab="choose-k",
            ),
        ),
        (
            Source(
                *_MS_GUT,
                "data/count_matrix/count_matrix.rds",
                "7a076ab43927e35db9ca62c76de3bb4757213fc0d1231124ca7793e54ffbe0b5",
            ),
            Source(
                *_MS_GUT,
                "data/metadata.txt",
                "97774c16fba86ad7d21df54d44973db8b83e2917b43a42418ad8cfc80ee2f043",
            ),
        ),
    ),
    Example(
        "Breast cancer genomes",
        "Mutations",
        "The 96 kinds of base substitution in 21 tumours, split into signatures by NMF.",
        "Nik-Zainal et al., Cell 2012, from SigProfilerExtractor",
        read_counts,
        Plan(
            "Breast cancer genomes",
            fit=FitSettings(model="nmf"),
            ks=tuple(range(1, 9)),
            example="breast-cancer",
        ),
        (
            _step(
                "At K = 3, one signature is mostly C>T and C>G after a T: the mark of APOBEC.",
                model="K3",
            ),
            _step(
                "One tumour, PD4120a, is almost all that signature.",
                model="K3",
                tab="samples",
                sample="PD4120a",
            ),
            _step(
                "C>T before a G, which builds up with age, gathers in the dark signature.",
                model="K3",
                find="[C>T]G",
            ),
        ),
        (
            Source(
                "AlexandrovLab/SigProfilerExtractor",
                "967b3274135456e319a1a9b0d6de04ffca7518c4",
                "SigProfilerExtractor/data/TextInput/Samples_SBS.txt",
                "fcda814e09881cdafb083170f4c1d3babf332c3094397e0e505b139c87f779bc",
            ),
        ),
    ),
    Example(
        "Sorted blood cells",
        "Single-cell RNA",
        "3,774 cells of known type. The topics find the types without being told them.",
        "Zheng et al., 2017, from the R package fastTopics",
        read_counts,
        Plan(
            "Sorted blood cells",
            preparation=Preparation(top=2000, top_by="variable"),
            ks=tuple(range(1, 9)),
            subject="",
            example="blood-cells",
        ),
        (
            _step(
                "At K = 5, CD74 marks the topic of B cells, and GNLY that of NK cells.",
                model="K5",
                bars_by="distinctive",
                map_color="column:subpop",
            ),
            _step(
                "Each of the five sorted populations is mostly one topic of its own.",
                model="K5",
                tab="samples",
                structure_by="column:subpop",
            ),
            _step(
                "Search for CD79A, a B-cell gene: one topic at K = 5 holds nearly all of it.",
                model="K5",
                bars_by="distinctive",
                find="CD79A",
            ),
        ),
        (
            Source(
                "stephenslab/fastTopics",
                "8406f5f4de379e7ff8b43ecfee93cca42a8e7a57",
                "data/pbmc_facs.RData",
                "90ae0879b8c7ba4d456f9a0d1be964213b0dda6788a7b05b48d867b9f76f2946",
            ),
        ),
    ),
    Example(
        "Five communities",
        "Simulated",
        "250 samples drawn from five known topics. Alto finds all five.",
        _SIMULATION_CREDIT,
        lambda: simulate().table,
        Plan("Five communities (simulated)", ks=SIMULATED_KS, example="five-topics"),
        (
            _step("K = 5 finds the five true communities, each with its own taxa.", model="K5"),
            _step(
                "Past K = 5, paler topics appear: they recur less well at other K.",
                model="K5",
                flow_color="coherence",
            ),
            _step(
                "Each topic up to the fifth adds over 30% to what the model explains, "
                "and a sixth adds nothing.",
                model="K5",
                tab="choose-k",
            ),
        ),
    ),
    Example(
        "Background noise",
        "Simulated",
        "The same five topics, but 80% of each sample is its own noise.",
        _SIMULATION_CREDIT,
        lambda: simulate(alpha=0.2).table,
        Plan("Background noise (simulated)", ks=SIMULATED_KS, example="background"),
        (
            _step("Despite the noise, K = 5 finds the five communities, blurred.", model="K5"),
            _step(
                "Hover over K5’s topics: their mean coherence is under 0.3, against "
                "nearly 0.4 without noise.",
                model="K5",
                flow_color="coherence",
            ),
            _step(
                "Topics after the fifth still add little, so K = 5 is suggested.",
                model="K5",
                tab="choose-k",
            ),
        ),
    ),
    Example(
        "Strain switching",
        "Simulated",
        "Two of the five topics come in two variants, which differ in 230 taxa.",
        _SIMULATION_CREDIT,
        lambda: simulate(switched=230).table,
        Plan("Strain switching (simulated)", ks=SIMULATED_KS, example="strain-switching"),
        (
            _step(
                "K = 5, the suggested K, finds the five communities but not their variants.",
                model="K5",
            ),
            _step(
                "At K = 7, which is as good, two communities have each split into two variants.",
                model="K7",
            ),
            _step("The two pairs of variants top the switching scores.", model="K7", tab="topics"),
        ),
    ),
)
EXAMPLES = {example.plan.example: example for example in _ALL}
