"""Results to Plotly figures. A figure draws what it is given, and computes nothing."""

from .bars import topic_bars, topic_pair
from .compositions import composition_bars, dot_plot
from .courses import subject_courses
from .decomposition import reconstructions, reference_activities
from .depths import depth_histogram
from .evidence import path_counts, perplexity, score_spread, topic_gains
from .forks import fork_samples
from .key import topic_key
from .markers import volcano
from .mutations import activities, signatures
from .references import reference_grid
from .refits import stability_grid
from .replication_flow import facing_flows
from .sample_bars import fit_bars, misfit_bars, top_sample_bars
from .sankey import flow
from .scatter import sample_map
from .shares import group_composition, group_shares
from .structure import structure_plot
from .transitions import transition_grid

__all__ = [
    "activities",
    "composition_bars",
    "depth_histogram",
    "dot_plot",
    "facing_flows",
    "fit_bars",
    "flow",
    "fork_samples",
    "group_composition",
    "group_shares",
    "misfit_bars",
    "path_counts",
    "perplexity",
    "reconstructions",
    "reference_activities",
    "reference_grid",
    "sample_map",
    "score_spread",
    "signatures",
    "stability_grid",
    "structure_plot",
    "subject_courses",
    "top_sample_bars",
    "topic_bars",
    "topic_gains",
    "topic_key",
    "topic_pair",
    "transition_grid",
    "volcano",
]
