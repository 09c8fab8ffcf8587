import datetime as dt
import random

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import alto_core as alto
from alto_core.analysis.files import pack_table, unpack_table
from alto_core.tables.column_types import labels
from alto_core.tables.metadata.frames import type_metadata
from alto_core.tables.retype import undecided_dates

SPELLINGS = {
    "iso": lambda d: f"{d:%Y-%m-%d}",
    "slashed iso": lambda d: f"{d.year}/{d.month}/{d.day}",
    "us": lambda d: f"{d.month}/{d.day}/{d.year}",
    "us short": lambda d: f"{d.month}/{d.day}/{d:%y}",
    "uk": lambda d: f"{d:%d/%m/%Y}",
    "german": lambda d: f"{d.day}.{d.month}.{d.year}",
    "excel": lambda d: f"{d:%d-%b-%y}",
    "sas": lambda d: f"{d:%d%b%Y}".upper(),
    "long": lambda d: f"{d:%A, %B} {d.day}, {d.year}",
}
VISITS = [
    "Screening",
    "Day -7",
    "Baseline",
    "6 h",
    "Day 3",
    "Week 1",
    "Day 10",
    "Month 1",
    "Year 1",
]


@pytest.fixture
def read(tmp_path):
    """A table with these metadata columns, read from files."""

    def read(columns, separator=",", directives=()):
        frame = pd.DataFrame(columns)
        ids = [f"S{i}" for i in range(len(frame))]
        counts = pd.DataFrame({f"OTU{j}": np.arange(len(ids)) % 5 + j for j in (1, 2, 7)}, ids)
        counts.to_csv(tmp_path / "counts.csv", index_label="sample")
        text = frame.set_axis(ids).to_csv(sep=separator, index_label="sample-id")
        header, *rows = text.splitlines()
        (tmp_path / "about.txt").write_text("\n".join([header, *directives, *rows]), "utf-8")
        return alto.read_counts(tmp_path / "counts.csv", tmp_path / "about.txt")

    return read


def levels(table, name):
    return list(labels(table.metadata[name]).cat.categories)


@pytest.mark.parametrize("seed", range(3))
def test_dates_in_any_spelling_are_read_exactly(read, seed):
    rng = random.Random(seed)
    days = [dt.datetime(1960, 1, 1) + dt.timedelta(rng.randrange(30_000)) for _ in range(20)]
    days.append(dt.datetime(2021, 9, 23))
    table = read({name: [spell(day) for day in days] for name, spell in SPELLINGS.items()})
    for name in SPELLINGS:
        assert table.metadata[name].tolist() == days, name
    assert table.notes == ()


def test_times_of_day_and_zones_are_kept(read):
    cells = ["9/23/2021 2:30 PM", "2021-09-23T16:30:00+02:00", "23-Sep-21 14:30", "TBD"]
    table = read({"Taken": cells})
    assert table.metadata["Taken"][:3].tolist() == [dt.datetime(2021, 9, 23, 14, 30)] * 3
    assert "'TBD'" in table.notes[0]


@pytest.mark.parametrize("seed", range(10))
def test_day_and_month_are_never_swapped_in_silence(read, seed):
    rng = random.Random(seed)
    days = [dt.datetime(2021, rng.randint(1, 12), rng.randint(1, 14)) for _ in range(5)]
    spelling, order = rng.choice([("us", "mdy"), ("uk", "dmy"), ("german", "dmy")])
    table = read({"Taken": [SPELLINGS[spelling](day) for day in days]})
    is_open = all(d.day <= 12 for d in days) and any(d.day != d.month for d in days)
    assert list(undecided_dates(table)) == (["Taken"] if is_open else [])
    if is_open:
        assert "day first or month first?" in table.notes[0]
        assert alto.column_types(table) == {"Taken": "identifier"}
        with pytest.raises(alto.InputError, match="date-dmy or date-mdy"):
            alto.set_types(table, {"Taken": "date"})
        table = alto.set_types(table, {"Taken": f"date-{order}"})
    assert (table.metadata["Taken"].tolist(), table.notes) == (days, ())


def test_another_column_settles_the_order_unless_the_file_mixes_both(read):
    columns = {"Taken": ["02/09/2021", "03/09/2021"], "Born": ["25/01/1990", "01/02/1991"]}
    assert read(columns).metadata["Taken"].dt.month.tolist() == [9, 9]
    mixed = read(columns | {"Shipped": ["09/25/2021", "09/26/2021"]})
    assert list(undecided_dates(mixed)) == ["Taken"]


def test_numbers_are_dates_only_under_a_dates_name(read):
    serials = ["44441", "44442.5"]
    table = read({"Visit date": serials, "DOB": ["19900125", "19910201"], "Reads": serials})
    assert alto.column_types(table) == {"Visit date": "date", "DOB": "date", "Reads": "number"}
    days = [dt.datetime(2021, 9, 2), dt.datetime(2021, 9, 3, 12)]
    assert table.metadata["Visit date"].tolist() == days
    assert alto.set_types(table, {"Reads": "date"}).metadata["Reads"].tolist() == days


def test_full_width_digits_are_read_and_near_twins_are_named(read):
    table = read({"Age": ["\uff11\uff12", "30", "41"], "Arm": ["drug", "Drug", "drug"]})
    assert table.metadata["Age"].tolist() == [12, 30, 41]
    assert "'drug', 'Drug' are different levels" in table.notes[0]


def test_a_workbooks_dates_are_dates(tmp_path):
    book, days = Workbook(), [dt.datetime(2021, 9, 2), dt.datetime(2021, 2, 9, 8, 15)]
    for row in [["sample", "Taken"], *zip("ab", days, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "about.xlsx")
    (tmp_path / "counts.csv").write_text("sample,OTU1,OTU2\na,1,2\nb,3,5\n")
    table = alto.read_counts(tmp_path / "counts.csv", tmp_path / "about.xlsx")
    assert table.metadata["Taken"].tolist() == days


@pytest.mark.parametrize("seed", range(6))
def test_stray_cells_are_named_and_no_change_of_type_loses_them(read, seed):
    rng = random.Random(seed)
    values = [round(rng.uniform(1, 99), 2) for _ in range(30)]
    separator, point = rng.choice([(",", "."), (";", ","), ("\t", ",")])
    cells = [f"{value:.2f}".replace(".", point) for value in values]
    stray = rng.sample([f"<0{point}5", "ND", "12?", "haemolysed"], rng.randint(1, 3))
    for row, cell in zip(rng.sample(range(30), len(stray)), stray, strict=True):
        cells[row], values[row] = cell, np.nan
    table = first = read({"CRP": cells}, separator)
    assert all(f"'{cell}'" in table.notes[0] for cell in stray)
    for kind in rng.choices(["category", "ordered", "identifier", "number"], k=4):
        table = unpack_table(pack_table(alto.set_types(table, {"CRP": kind})))
        assert alto.column_types(table) == {"CRP": kind}
        assert kind == "number" or set(stray) <= set(table.metadata["CRP"])
    table = alto.set_types(table, {"CRP": "number"})
    for each in (first, table):
        np.testing.assert_array_equal(each.metadata["CRP"].astype(float), values)
    assert table.notes == first.notes


def test_labels_that_are_mostly_numbers_lose_nothing(read):
    columns = {"Dose": ["1", "2", "3", "control"] * 3, "PatientID": [*map(str, range(11)), "3b"]}
    table = read(columns)
    assert {name: table.metadata[name].tolist() for name in columns} == columns


def test_commas_follow_the_files_other_columns(read):
    mass = ["1,234", "2,500", "3,125"]
    with_decimals = read({"Mass": mass, "pH": ["6,5", "7,25", "7"]}, "\t")
    assert with_decimals.metadata["Mass"].tolist() == [1.234, 2.5, 3.125]
    with_points = read({"Mass": mass, "pH": ["6.5", "7.25", "7"]}, "\t")
    assert with_points.metadata["Mass"].tolist() == [1234, 2500, 3125]


@pytest.mark.parametrize("seed", range(5))
def test_visits_sort_in_time_order(read, seed):
    rng = random.Random(seed)
    some = rng.sample(VISITS, rng.randint(3, len(VISITS)))
    table = read({"Event": some * 2})
    assert table.metadata["Event"].cat.ordered
    assert levels(table, "Event") == [visit for visit in VISITS if visit in some]


def test_short_codes_are_visits_only_in_a_column_of_times(read):
    table = read({"Visit": ["V10", "V2"] * 2, "Cage": ["M2", "M1"] * 2, "T": ["wk-2", "wk-1"] * 2})
    assert alto.column_types(table) == {"Visit": "ordered", "Cage": "category", "T": "ordered"}
    assert (levels(table, "Visit"), levels(table, "T")) == (["V2", "V10"], ["wk-1", "wk-2"])


@pytest.mark.parametrize("ordered", [False, True])
def test_a_factors_own_order_is_believed(tmp_path, ordered):
    (tmp_path / "counts.csv").write_text("sample,OTU1,OTU2\na,1,2\nb,3,5\nc,1,1\n")
    order = ["Week 2", "Baseline", "Week 1"]
    factor = pd.Categorical(sorted(order), order, ordered=ordered)
    table = alto.read_counts(tmp_path / "counts.csv", pd.DataFrame({"V": factor}, list("abc")))
    assert (levels(table, "V"), table.metadata["V"].cat.ordered) == (order, ordered)


@pytest.mark.parametrize("prefix", ["#q2:", "#sk:"])
def test_qiime_directives_are_honoured(read, prefix):
    columns = {
        "diet": ["lean", "not collected", "rich", "lean"],
        "note": ["missing", "kept", "kept", "kept"],
        "continent": ["NA", "EU", "NA", ""],
        "dose": [1, 2, 1, 2],
        "barn": [11, 12, 13, 14],
    }
    directives = [
        f"{prefix}types\tcategorical\t\tcategorical\tnumeric\tCategorical",
        f"{prefix}missing\tINSDC:missing\tblank",
        "#S9\tlean\tleft out\tEU\t1\t15",
    ]
    table = read(columns, "\t", directives)
    assert [levels(table, name) for name in ("diet", "note", "continent")] == [
        ["lean", "rich"],
        ["kept", "missing"],
        ["EU", "NA"],
    ]
    assert alto.column_types(table)["dose"] == "number"
    assert table.metadata["barn"].tolist() == ["11", "12", "13", "14"]
    assert table.reading.metadata_match.only_in_file == ()


def test_gene_names_that_became_dates_get_a_note(tmp_path):
    genes = ["ACTB", "1-Mar", "GAPDH", "2021-09-02", "TP53"]
    rows = [f"{gene},{i + 1},{i * i},7" for i, gene in enumerate(genes)]
    (tmp_path / "counts.csv").write_text("\n".join(["gene,S1,S2,S3", *rows]))
    table = alto.read_counts(tmp_path / "counts.csv")
    assert table.features.tolist() == genes
    assert any("'1-Mar', '2021-09-02'" in note for note in table.notes)


def test_filters_take_values_as_shown_or_as_written_and_keep_the_types(read):
    taken, crp = [f"{day}/9/2021" for day in range(10, 20)], [*map(str, [1, 1, *range(7)]), "<0.5"]
    table = read({"Taken": taken, "CRP": crp})
    for day in ("2021-09-12", "12/9/2021", dt.date(2021, 9, 12), pd.Timestamp("2021-09-12")):
        assert alto.prepare(table, keep={"Taken": day}).samples.tolist() == ["S2"]
    few = alto.prepare(table, keep={"CRP": ["1", "<0.5"]})
    assert few.samples.tolist() == ["S0", "S1", "S3", "S9"]
    assert alto.column_types(few)["CRP"] == "number"
    stored = unpack_table(pack_table(few)).metadata_text
    assert set(stored["Taken"].cat.categories) == {taken[i] for i in (0, 1, 3, 9)}


@pytest.mark.parametrize(
    ("types", "orders", "message"),
    [
        ({"Armm": "number"}, {}, "no column 'Armm'"),
        ({"Arm": "numeric"}, {}, "one of 'number', 'date'"),
        ({"Arm": "number"}, {}, "no cell is a number"),
        ({"Arm": "date"}, {}, "no cell is a date"),
        ({}, {"Arm": ["c"]}, "no level 'c'"),
        ({"Arm": "identifier"}, {"Arm": ["b"]}, "only if it is a category"),
    ],
)
def test_a_choice_that_cannot_hold_says_why(read, types, orders, message):
    with pytest.raises(alto.InputError, match=message):
        alto.set_types(read({"Arm": list("abab")}), types, orders=orders)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.000", "950", "1.504"], [12_000, 950, 1504]),
        (["1.234.000", "12.345", "7"], [1_234_000, 12_345, 7]),
        (["1.234,5", "12.345", "7"], [1234.5, 12_345, 7]),
        (["12.000", "950.000", "1.504"], [12, 950, 1.504]),
        (["12.000", "950", "0.504"], [12, 950, 0.504]),
        (["1.25", "950", "1.504"], [1.25, 950, 1.504]),
    ],
)
def test_a_column_settles_its_own_points_and_signs(read, cells, values):
    assert read({"Load": cells}, ";").metadata["Load"].tolist() == values


@pytest.mark.parametrize("form", ["%b-%y", "%Y-%m", "%B %Y", "%m/%Y"])
def test_months_are_in_time_order(read, form):
    months = [dt.date(*month, 1).strftime(form) for month in ((2020, 12), (2021, 1), (2021, 4))]
    table = read({"Round": months[::-1] * 2})
    assert (alto.column_types(table)["Round"], levels(table, "Round")) == ("ordered", months)


def test_nobody_is_born_in_the_future(read):
    table = read({"DOB": ["1/15/49", "2/20/52", "3/23/04"]})
    assert table.metadata["DOB"].dt.year.tolist() == [1949, 1952, 2004]


def test_ids_that_are_equal_as_numbers_stay_apart(read):
    mice = ["1.1", "1.10", "1.2"] * 2
    assert read({"Mouse": mice}).metadata["Mouse"].tolist() == mice


def test_a_typeset_minus_sign_is_a_minus():
    frame = pd.DataFrame({"Change": ["\u22121.5", "\u22122", "3"]})
    assert type_metadata(frame, frame.index).metadata["Change"].tolist() == [-1.5, -2, 3]
