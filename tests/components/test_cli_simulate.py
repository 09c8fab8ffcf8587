import pandas as pd
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import alto_core as alto
from components.cli.main import main


def simulate(out, *options):
    arguments = ["simulate", f"--out={out}", "--samples=20", "--features=30", *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_files_hold_the_table_and_the_truth(tmp_path):
    assert simulate(tmp_path / "s.csv", "--switched=8", "--alpha=0.9", "--seed=4").exit_code == 0
    drawn = alto.simulate(n_samples=20, n_features=30, switched=8, alpha=0.9, seed=4)
    table = alto.read_counts(tmp_path / "s.csv", tmp_path / "s-metadata.csv")
    assert_array_equal(table.counts.toarray(), drawn.table.counts.toarray())
    assert_array_equal(table.metadata, drawn.table.metadata)
    assert_allclose(pd.read_csv(tmp_path / "s-beta.csv", index_col=0), drawn.truth.beta)
    gamma = pd.read_csv(tmp_path / "s-variants-gamma.csv", index_col=0)
    assert_allclose(gamma, drawn.variants.gamma)
    marks = pd.read_csv(tmp_path / "s-perturbed.csv", index_col=0)
    assert list(marks.index[marks["Community 2"]]) == list(drawn.perturbed[1])


def test_a_file_is_replaced_only_by_force(tmp_path):
    (mine := tmp_path / "s-metadata.csv").write_text("mine")
    assert "--force" in simulate(tmp_path / "s.csv").output
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")
    assert simulate(tmp_path / "s.csv", "--force").exit_code == 0
    assert mine.read_text().startswith("sample,")


def test_a_wrong_option_says_what_to_change(tmp_path):
    assert "must end in .csv" in simulate(tmp_path / "s.alto").output
    assert "from 0 to 1" in simulate(tmp_path / "s.csv", "--alpha=2").output
