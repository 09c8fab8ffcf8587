"""The `alto simulate` command."""

from pathlib import Path
from typing import Any

import click

from alto_core.errors import InputError


@click.command()
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .csv file to write. The metadata and the truth are written beside it.",
)
@click.option("--samples", "n_samples", type=int, help="[default: 250]")
@click.option("--features", "n_features", type=int, help="[default: 1000]")
@click.option("--k", type=int, help="The number of true topics.  [default: 5]")
@click.option("--depth", type=int, help="A sample's mean total.  [default: 10000]")
@click.option("--alpha", type=float, help="The topics' share; the rest is noise.  [default: 1]")
@click.option("--switched", type=int, help="Features in which variants differ (S).  [default: 0]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def simulate(out: Path, force: bool, **options: Any) -> None:
    """Draw a count table from known topics, with background noise or strain switching."""
    import pandas as pd

    from alto_core.models.simulation import simulate as draw

    if out.suffix.lower() != ".csv":
        raise InputError(f"--out must end in .csv, which {out.name} does not.")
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
    files = {out.with_stem(out.stem + suffix): frame for suffix, frame in frames.items()}
    # Unlike a .alto file, a .csv that is already there may be someone's only copy of real counts.
    if not force and (taken := [path.name for path in files if path.exists()]):
        raise InputError(f"{taken[0]} exists. Choose another --out, or add --force to replace it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, frame in files.items():
        frame.to_csv(path)
    click.echo(f"Simulated {table.size}. Wrote {', '.join(path.name for path in files)}.")
