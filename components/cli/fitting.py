"""The slow steps of `alto fit`, and what it prints about them."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis


def fit_models(analysis: "Analysis") -> None:
    from tqdm import tqdm

    missing = [task for task in analysis.model_tasks if task.name not in analysis.results]
    with tqdm(total=len(missing), unit="model") as bar:
        analysis.need(missing, lambda _: bar.update())


def suggest(analysis: "Analysis") -> "Analysis":
    """Score each K and print the suggestion. Returns the analysis, extended if that was needed."""
    from alto_core.analysis.extension import extended, extension_note
    from alto_core.analysis.memory import default_limit
    from alto_core.analysis.tasks import crossvalidation

    click.echo("Scoring each K on held-out samples.")
    if wider := extended(analysis, default_limit()):
        fit_models(analysis := wider)
        click.echo(extension_note(analysis.plan))
    choice = crossvalidation.choice(analysis)
    click.echo(f"Suggested: K = {choice.k}. {choice.reason}" if choice.k else choice.reason)
    return analysis
