"""Documents, from a table or from files, to a topic's text on screen."""

import io
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import write_analysis
from alto_core.analysis.exposure import as_file, exposed
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks.projection import read_new
from components.panels.samples import SAMPLE_FIT, TOP_SAMPLES
from components.screen.scene import Scene

TEXTS = [
    'She said, "cats; cats, and dogs"\n\n#1,2,3\nthen left',
    "#Forêt et FORÊT, l'été 2021 https://example.org/page",
    "",
    "हिन्दी भाषा and Привет мир with p53",
    "<b>Dogs</b> don't chase the cats\tat all",
]
POSTS = pd.DataFrame(
    {"body": TEXTS, "id": ["001", "b", "c", "d", "e"], "year": 2020, "rating": [1.5, 2, 3, 4, 5]}
).assign(likes=[3, 0, 7, 1, 9])


def words(table, sample):
    row = table.counts[[table.samples.get_loc(sample)]]
    return dict(zip(table.features[row.indices], row.data, strict=True))


@pytest.mark.parametrize("form", ["csv", "tsv", "semicolons", "utf-16", "xlsx"])
def test_a_column_of_documents_is_recognised_and_counted(form, tmp_path):
    path = tmp_path / ("posts.xlsx" if form == "xlsx" else "posts.csv")
    ways = {"tsv": {"sep": "\t"}, "semicolons": {"sep": ";", "decimal": ","}}
    if form == "xlsx":
        POSTS.to_excel(path, index=False)
    else:
        encoding = form if form == "utf-16" else "utf-8"
        POSTS.to_csv(path, index=False, encoding=encoding, **ways.get(form, {}))
    table = alto.read_counts(path)
    assert table.documents.to_dict() == dict(zip(POSTS["id"], TEXTS, strict=True))
    assert list(table.metadata) == ["year", "rating", "likes"]
    assert table.metadata["rating"].iloc[0] == 1.5
    assert words(table, "001") == Counter(
        ["she", "said", "cats", "cats", "and", "dogs", "then", "left"]
    )
    assert words(table, "b") == {"forêt": 2, "et": 1, "été": 1}
    assert set(words(table, "d")) == {"हिन्दी", "भाषा", "and", "привет", "мир", "with", "p53"}
    assert alto.prepare(table).size == "2 documents × 2 words"
    assert "don" not in alto.prepare(table, min_documents=1).features
    common = alto.prepare(table, stop_words="none", min_documents=1, max_prevalence=0.3)
    assert "the" in common.features and "cats" not in common.features


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.text('ab ,;|"#\n\té', max_size=30), min_size=2, max_size=6), st.sampled_from(",;\t")
)
def test_any_text_comes_back_as_it_was_written(tmp_path_factory, texts, separator):
    texts = [*texts, "one word"]
    path = tmp_path_factory.mktemp("any") / "posts.csv"
    pd.DataFrame({"body": texts, "n": 1}).to_csv(path, sep=separator, index=False)
    assert alto.read_counts(path, text="body").documents.tolist() == [t.strip() for t in texts]


def test_unquoted_files_are_read_and_a_stray_quote_is_refused(read_text):
    lines = ['"Stop, he said to them', "and so, in time, they did", "but not for very long"]
    assert read_text("text\n" + "\n".join(lines)).documents.tolist() == lines
    tabs = "n\ttext\n" + "".join(f"1\t{line}\n" for line in lines)
    assert read_text(tabs).documents.tolist() == lines
    with pytest.raises(alto.InputError, match="line 3 has a stray quote"):
        read_text('n,text\n1,a b\n2,"c d\n3,e f\n4,"g h"\n', text="text")
    with pytest.raises(alto.InputError, match="Line 3 has 3 cells"):
        read_text("n,text\n1,aa bb\n2,cc, dd\n3,ee ff\n", text="text")
    with pytest.raises(alto.InputError, match="Row 4 has fewer cells"):
        read_text("n,text\n1,aa bb\n2,cc\ndd\n3,ee ff\n", text="text")
    with pytest.raises(alto.InputError, match="Choose from 'n', 'text'"):
        read_text(tabs, text="body")


def test_other_columns_of_sentences_are_asked_about_but_not_those_of_genes(read_text):
    content = POSTS.rename(columns={"body": "answer"}).to_csv(index=False)
    with pytest.raises(alto.AmbiguousInput, match="table of documents") as asked:
        read_text(content)
    assert list(asked.value.choices) == ["answer", ""]
    assert read_text(content, text="answer").is_text
    genes = "gene,text,ko,wt\nLYZ,an enzyme that breaks walls,1,2\nCD4,a marker of helper cells,3,4"
    assert read_text(genes).size == "2 samples × 2 genes"


def test_a_zip_of_text_files_has_folders_and_a_table_as_metadata(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "notes.zip", "w") as archive:
        archive.writestr("all/pets/a.txt", "Cats and dogs, and more cats.")
        archive.writestr("all/pets/b.txt", "Le café de la forêt".encode("cp1252"))
        archive.writestr("all/news/c.txt", "Nothing happened in town today.")
        archive.writestr("all/news/d.txt", "")
        archive.writestr("all/about.csv", "file,author\nc.txt,Y\na.txt,X\nb.txt,X\nd.txt,Y\n")
    table = alto.read_counts(path)
    assert words(table, "a.txt") == {"cats": 2, "and": 2, "dogs": 1, "more": 1}
    assert table.documents["b.txt"] == "Le café de la forêt"
    assert table.metadata.loc["c.txt"].to_dict() == {"folder": "news", "author": "Y"}


@pytest.fixture
def analysis(write):
    rng = np.random.default_rng(0)
    themes = [["cat", "dog", "paw", "fur"], ["tax", "law", "vote", "court"]]
    texts = [f"<i>The</i> secret{i} {' '.join(rng.choice(themes[i % 2], 20))}" for i in range(20)]
    path = write(pd.DataFrame({"note": texts}).to_csv(index=False))
    return Analysis.create(alto.read_counts(path, text="note"), Plan(ks=(1, 2)))


def test_only_the_owner_reads_the_documents(analysis, tmp_path):
    alto.save_analysis(analysis, tmp_path / "own.alto")
    scene = Scene(alto.open_analysis(tmp_path / "own.alto"), {"model": "K2", "topic": "2"})
    drawing = TOP_SAMPLES.draw(scene)
    word = analysis.table.features[analysis.model("K2").beta[1].argmax()]
    assert drawing.table()["text"][:10].str.contains(word).all()
    assert drawing.content.children[0].children[2].children == drawing.table()["text"][0]
    assert "secret" in SAMPLE_FIT.draw(scene).content.children
    for card in (TOP_SAMPLES, SAMPLE_FIT):
        seen = card.draw(replace(scene, editable=False))
        assert "secret" not in to_json_plotly([seen.content, seen.figure]) + seen.table().to_csv()
    write_analysis(
        replace(as_file(exposed(analysis, (), neutral_ids=False)), source=None),
        file := io.BytesIO(),
    )
    (tmp_path / "theirs.alto").write_bytes(file.getvalue())
    theirs = alto.open_analysis(tmp_path / "theirs.alto")
    assert set(theirs.table.documents) == {""} and theirs.table.size == "20 documents × 8 words"


def test_new_documents_are_read_as_the_fitted_ones_were(analysis, write):
    new = read_new([write("note\nThe cat\nA vote on tax\n", "new.csv")], analysis)
    model = analysis.model("K2")
    cats = model.beta[:, model.features.get_loc("cat")].argmax()
    assert alto.project(model, new).argmax(axis=1).tolist() == [cats, 1 - cats]


def test_python_fits_the_dashboards_topics_to_documents_as_they_were_read(write, tmp_path):
    texts = ["the cat and the dog", "tax on the law", "and so on"] * 8 + ["an aardvark"]
    posts = pd.DataFrame({"text": texts, "side": list("ab") * 12 + ["a"]})
    table = alto.read_counts(write(posts.to_csv(index=False)), text="text")
    models, theirs = alto.fit_models(table, [1, 2]), Analysis.create(table, Plan(ks=(2,)))
    assert models[1].features.tolist() == ["cat", "dog", "law", "tax"]
    np.testing.assert_allclose(models[1].beta, theirs.model("K2").beta, atol=1e-6)
    assert len(alto.markers(table, models[1])) == 8
    assert len(alto.associations(table, models[1], subject="")) == 2
    alto.save_analysis(models, tmp_path / "posts.alto", table=table)
    assert methods_paragraph(alto.open_analysis(tmp_path / "posts.alto")).count("stop words") == 1


def test_models_from_python_keep_the_words_that_they_were_fitted_to(analysis, tmp_path):
    table = alto.prepare(analysis.source, stop_words="none", min_documents=1)
    alto.save_analysis(alto.fit_models(table, [2]), tmp_path / "all.alto", table=table)
    saved = alto.open_analysis(tmp_path / "all.alto")
    assert "the" in saved.table.features
    assert "stop words" not in methods_paragraph(saved)
    assert "stop words" in methods_paragraph(analysis)
