"""The docs' commands and snippets run as printed, and their links lead somewhere.

Each page runs from top to bottom, in a folder that holds the `files` below and with the `names`
below defined. A new snippet needs no entry here unless it uses another file or name. The hosting
page starts servers, and tests/browser/test_hosting.py follows it.
"""

import ast
import re
import shlex
import shutil
import subprocess
import sys
import uuid
import zipfile
from operator import attrgetter
from pathlib import Path

import biom
import h5py
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.decomposition import LatentDirichletAllocation

import alto_core as alto
from components.cli.main import main
from tests.servers import ROOT

PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
# Installing is tested with the wheel, and MALLET is not ours.
NOT_RUN = ("python3 -m venv", "pip install", ".venv/bin/pre-commit install", "mallet ")
# Imports a benchmark as Python would, and stops it once it has parsed its arguments.
PARSE_ONLY = """
import argparse, pathlib, runpy, sys
parse = argparse.ArgumentParser.parse_args
argparse.ArgumentParser.parse_args = lambda parser: sys.exit(not parse(parser))
if sys.argv[1] == "-m":
    sys.argv = [sys.argv[2].replace(".", "/") + ".py", *sys.argv[3:]]
else:
    sys.argv, sys.path[0] = sys.argv[1:], "benchmarks"
parses = "parse_args" in pathlib.Path(sys.argv[0]).read_text(encoding="utf-8")
runpy.run_path(sys.argv[0], run_name="__main__" if parses else None)
"""


def read(name):
    return PAGES[name].read_text(encoding="utf-8")


def snippets(name):
    """A page's code in order, as ("python", block), ("sh", line) or ("inline", span)."""
    for language, block, span in re.findall(r"```(\w*)\n(.*?)```|`([^`]+)`", read(name), re.DOTALL):
        if language == "python":
            yield language, block
        elif language == "sh" and name != "hosting.md":
            yield from (("sh", line) for line in block.replace("\\\n", "").splitlines())
        elif re.match(r"(alto|make|python) |alto\.(?!json)", span):
            yield "inline", " ".join(span.split())


@pytest.fixture(scope="module")
def names(study):
    table = alto.simulate(n_samples=60, n_features=40, k=3, depth=2000).table
    metadata = pd.DataFrame(
        {
            "SubjectID": [f"P{i // 2}" for i in range(60)],
            "Week": [1, 2] * 30,
            "Cohort": ["A"] * 30 + ["B"] * 30,
            "Outcome": ["Term", "Term", "Preterm", "Preterm"] * 15,
        },
        table.samples,
    )
    table = alto.CountTable(table.counts, table.samples, table.features, metadata, study.taxonomy)
    frame = pd.DataFrame(table.counts.toarray(), table.samples, table.features)
    models = alto.fit_models(table, range(1, 9))
    return {
        "alto": alto,
        "pd": pd,
        **dict.fromkeys(["table", "second", "new_table"], table),
        "x": frame,
        "frame": frame.assign(Age=range(20, 80)),
        "models": models,
        "model": models[2],
        "alignment": alto.align_topics(models),
        "fit": LatentDirichletAllocation(5, random_state=0).fit(frame),
    }


@pytest.fixture(scope="module")
def files(names, tmp_path_factory):
    folder, table, frame = tmp_path_factory.mktemp("docs"), names["table"], names["x"]
    frame.to_csv(folder / "counts.csv")
    frame[:9].rename("Later {}".format).to_csv(folder / "later.csv")
    (folder / "posts.csv").write_text("body\nThe cats chase mice\nMice fear the cats\n")
    table.taxonomy.to_csv(folder / "taxa.csv")
    table.metadata.to_csv(folder / "samples.csv")
    table.metadata.to_csv(folder / "metadata.tsv", sep="\t", index_label="sample-id")
    references = pd.DataFrame(names["model"].beta.T, frame.columns, ["A", "B", "C"])
    references.to_csv(folder / "signatures.txt", sep="\t")
    (folder / "sets.gmt").write_text("\t".join(["A set", "", *frame.columns[:9]]))
    tutorial_files(folder / "vaginal", table, frame, references)
    (folder / "models").mkdir()
    for model in names["models"][1:3]:
        pd.DataFrame(model.gamma, frame.index).to_csv(folder / f"models/gamma_{model.name}.csv")
        pd.DataFrame(model.beta.T, frame.columns).to_csv(folder / f"models/beta_{model.name}.csv")
    with h5py.File(path := folder / "feature-table.biom", "w") as file:
        biom.Table(frame.to_numpy().T, list(frame.columns), list(frame.index)).to_hdf5(file, "")
    artifact(folder / "table.qza", "FeatureTable[Frequency]", path.name, path.read_bytes())
    lineages = ("f__" + table.taxonomy["Family"] + "; g__" + table.taxonomy["Genus"]).rename(
        "Taxon"
    )
    text = lineages.to_csv(sep="\t", index_label="Feature ID")
    artifact(folder / "taxonomy.qza", "FeatureData[Taxonomy]", "taxonomy.tsv", text)
    run_alto(["fit", str(folder / "counts.csv"), "--k", "1-8", "--out", str(folder / "study.alto")])
    return folder


def tutorial_files(folder, table, frame, references):
    """A small study with the columns and taxa of the vaginal one."""
    folder.mkdir()
    frame.to_csv(folder / "counts.csv")
    weeks = [8 + i % 11 + 9 * (i % 2) for i in range(len(frame))]
    table.metadata.drop(columns="Week").assign(GWcoll=weeks).to_csv(folder / "samples.csv")
    taxa = [("Lactobacillus", name) for name in ("crispatus", "iners", "gasseri")]
    taxa += [("Prevotella", None)] * (frame.shape[1] - len(taxa))
    largest = frame.sum().sort_values(ascending=False).index
    pd.DataFrame(taxa, largest, ["Genus", "Species"]).to_csv(folder / "taxonomy.csv")
    references.to_csv(folder / "valencia-centroids.csv")


def artifact(path, kind, name, content):
    top = uuid.UUID(int=0)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{top}/metadata.yaml", f"uuid: {top}\ntype: {kind}\n")
        archive.writestr(f"{top}/data/{name}", content)


def run_alto(words):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def run_command(line):
    program, *words = shlex.split(re.sub(r"[][]", "", line), comments=True)
    if program == "make":
        subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True)
    elif program == "python":
        subprocess.run([sys.executable, "-c", PARSE_ONLY, *words], cwd=ROOT, check=True)
    elif program != "alto":
        assert line.startswith(NOT_RUN), f"Nothing runs {line!r}."
    elif words[0] in ("serve", "worker"):
        main.commands[words[0]].make_context(words[0], words[1:])
    elif "." in line and not re.search(r"\b[A-Z]{3,}\b", line):  # Files, and no placeholder.
        paths = [sorted(Path().glob(word)) if "*" in word else [word] for word in words]
        run_alto([str(path) for found in paths for path in found])
    elif words[0] not in ("--help", "COMMAND"):
        assert words[0] in main.commands


def run_expression(span, scope):
    """A call in a sentence runs if it is complete, and otherwise must name a real function."""
    attrgetter(re.match(r"alto\.([\w.]+)", span)[1])(alto)
    used = {node.id for node in ast.walk(ast.parse(span)) if isinstance(node, ast.Name)}
    if "..." not in span and used <= {*scope, "range"}:
        eval(span, scope)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if any(snippets(name))])
def test_a_page_runs_as_printed(name, names, files, tmp_path, monkeypatch):
    written = re.findall(r"alto (?:simulate|fit|import) .*--out ([\w.]+)", read(name))
    shutil.copytree(files, tmp_path, ignore=lambda *_: written, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    scope = dict(names)
    for kind, code in snippets(name):
        if kind == "python":
            exec(compile(code, name, "exec"), scope)
        elif code.startswith("alto."):
            run_expression(code, scope)
        else:
            run_command(code)
    assert set(written) <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_names_only_what_exists(name):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", read(name)):
        assert (PAGES[name].parent / target).exists(), target
    for path in re.findall(
        r"\b(?:alto_core|benchmarks|tests|components|assets)/[\w/]+\.(?:py|js)", read(name)
    ):
        assert (ROOT / path).exists(), path
    for command, rest in re.findall(r"(?:^|`)alto ([a-z]+)([^#`\n]*)", read(name), re.MULTILINE):
        named = main.commands[command]
        named = getattr(named, "commands", {}).get("".join(rest.split()[:1]), named)
        known = {flag for option in named.params for flag in option.opts}
        assert set(re.findall(r" (--[\w-]+)", rest)) <= known


def test_the_readme_lists_every_page():
    assert [
        path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in read("README.md")
    ] == []
