import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.replay import replay_command
from components.cli.main import main


@pytest.fixture(autouse=True)
def fractions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shares = np.random.default_rng(0).dirichlet(np.ones(8), 12)
    frame = pd.DataFrame(shares, [f"sample{i}" for i in range(12)], [f"OTU{j}" for j in range(8)])
    frame.to_csv("shares.csv")


def run(options):
    return CliRunner().invoke(main, f"fit shares.csv --k 1-3 --out shares.alto {options}")


@pytest.mark.parametrize(("loss", "words"), [("poisson", "Poisson"), ("squared", "squared error")])
def test_an_nmf_analysis_is_described_and_replayed_as_nmf(loss, words):
    assert run(f"--model nmf --loss {loss}").exit_code == 0
    analysis = open_analysis("shares.alto")
    paragraph, command = methods_paragraph(analysis), replay_command(analysis)
    assert words in paragraph
    assert not any(word in paragraph + command for word in ("Dirichlet", "prior", "Blei"))
    assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    replayed = open_analysis("shares-replay.alto")
    np.testing.assert_array_equal(replayed.models[2].beta, analysis.models[2].beta)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--model nmf"),
        ("", "--depth 10000"),
        ("--loss squared", "--loss does not apply to LDA"),
        ("--model nmf --beta-prior 1", "--beta-prior does not apply to NMF"),
    ],
)
def test_a_refusal_names_the_option_to_change(options, words):
    result = run(options)
    assert result.exit_code == 1
    assert words in result.output
