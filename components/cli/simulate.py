"""The `alto simulate` command."""

from pathlib import Path
from typing import Any

import click

from .output import Origin, check_file, out_option, write_files


@click.command()
@out_option(
    "The .csv file to write. The metadata and the truth are written beside it.", dir_okay=False
)
@click.option("--samples", "n_samples", type=int, help="[default: 250]")
@click.option("--features", "n_features", type=int, help="[default: 1000]")
@click.option("--k", type=int, help="The number of true topics.  [default: 5]")
@click.option("--depth", type=int, help="A sample's mean total.  [default: 10000]")
@click.option("--alpha", type=float, help="The topics' share; the rest is noise.  [default: 1]")
@click.option("--switched", type=int, help="Features in which variants differ (S).  [default: 0]")
@click.option("--seed", type=int, help="[default: 0]")
def simulate(out: Path, **options: Any) -> None:
    """Draw a count table from known topics, with background noise or strain switching."""
    import pandas as pd

    from alto_core.models.simulation import simulate as draw

    check_file(out, ".csv")
    drawn = draw(**{name: value for name, value in options.items() if value is not None})
    table = drawn.table
    samples, features = table.samples.rename("sample"), table.features.rename("feature")
    frames = {
        "": pd.DataFrame(table.counts.toarray(), samples, table.features),
        "-metadata": pd.DataFrame(table.metadata).set_axis(samples),
    }
    for suffix, model in (("", drawn.truth), ("-variants", drawn.variants)):
        if model:
            topics = pd.Index([f"Topic {k + 1}" for k in range(model.n_topics)], name="topic")
            frames[f"{suffix}-gamma"] = pd.DataFrame(model.gamma, samples, topics)
            frames[f"{suffix}-beta"] = pd.DataFrame(model.beta, topics, features)
    if drawn.perturbed:
        marks = {f"Community {c}": features.isin(ids) for c, ids in enumerate(drawn.perturbed, 1)}
        frames["-perturbed"] = pd.DataFrame(marks, features)
    files = {out.stem + suffix + out.suffix: frame.to_csv for suffix, frame in frames.items()}
    write_files(out.parent, files.items(), Origin(f"simulate {out.name}"))
    click.echo(f"Simulated {table.size}. Wrote {', '.join(files)}.")
