from unittest import mock

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from stimuli import read_responses, read_table
from stimuli.errors import InputError
from stimuli.readers import delimited

TABLE = [[0.5, -1.25, 3], [1e-3, 0, 1234.5]]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.CSV"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1.25,3\n1e-3,0,1234.5",
        "\ufeff0.5,-1.25,3,\r\n,,,\r\n1.00E-03,0,1234.5,\r\n\r\n",
        "sep=;\r0,5;−1,25;3\r0,001;0;1234,5\r",
        '"0,5","-1,25","3"\n"0,001","0","1234,5"\n',
        "# saved by hand\n  0.5   -1.25  3\n  0.001  0      1234.5  \n",
        "Rates; monkey 2, 2024\n\n\ta\tb\tc\n\t0.5\t-1.25\t3\n\t0.001\t0\t1234.5\nSource: us\n",
        "Session,4,,\nunit,a,b,c\nfirst, 0.5, -1.25, 3\nsecond, 0.001, 0, 1234.5\n",
        "first,0.5,-1.25,3,good\nsecond,0.001,0,1234.5,poor\nTotal,0.501,-1.25,1237.5,\n",
        ",0,1,2\n0,0.5,-1.25,3\n1,0.001,0,1234.5\n",
        '"","V1","V2","V3"\n"1",0.5,-1.25,3\n"2",0.001,0,1234.5\n',
    ],
)
def test_ways_of_saving_agree(saved, text):
    np.testing.assert_array_equal(read_table(saved(text)), TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5", "Line 2 of .* stops after column 2"),
        ("1,2x,3\n4,5,6", "Line 1 of .* '2x' in column 2"),
        ("1,2,3\n4,,6", "Line 2 of .* no finite number in column 2"),
        ("1,2,3\n#DIV/0!,#DIV/0!,#N/A", "Line 2 of .* no finite number in column 1"),
        ("1,2,3\n4,5,6\nseven,8,9", "Line 3 of .* 'seven'"),
        ("1,234\t2\n3\t4,500", "'1,234', where the comma could mark decimals or thousands"),
        ("1,234.5\t2,000.5\t3\n4\t5\t6", "Line 1 of .* '1,234.5' in column 1"),
        ("1,2,30%\n4,5,60%", "Line 1 of .* '30%' in column 3"),
        ("0,5;1.234\n1;2", "decimals or thousands"),
        ("0,1,2\n0.5,1,2", "could be a header or data"),
        ("a,b\n", "holds no numbers"),
        ("\n\n", "holds no numbers"),
        ("", "is empty"),
    ],
)
def test_doubtful_tables_are_explained(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text))


def test_encodings(saved):
    assert read_table(saved("Réponses\n1,2\n", "cp1252")).tolist() == [[1, 2]]
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_table(saved("1\t2\n", "utf-16"))


def test_missing_cells_on_request(saved):
    table = read_table(saved("1,,3\nNA,NaN,6\n"), allow_missing=True)
    np.testing.assert_array_equal(table, [[1, np.nan, 3], [np.nan, np.nan, 6]])


@given(
    table=arrays(
        float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.floats(-1, 1)
    ),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    title=st.sampled_from(["", "MT responses\n", "Day 3, left; raw\n\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_table_survives_any_dialect(saved, table, marks, title, newline):
    delimiter, point = marks
    lines = (delimiter.join(f"{x:.17e}".replace(".", point) for x in row) for row in table)
    np.testing.assert_array_equal(read_table(saved(title + newline.join(lines))), table)


@given(st.text('0123456789.,;\t\n "e-#a', max_size=30))
def test_any_text_gives_numbers_or_a_specific_error(saved, text):
    try:
        outcome = np.isfinite(read_table(saved(text))).all()
    except InputError as error:
        outcome = error.__cause__ is None
    assert outcome


@pytest.mark.parametrize("units", [1800, 3600, 9000])
def test_responses_come_out_as_stimuli_by_units(tmp_path, units):
    responses = np.random.default_rng(0).integers(0, 1000, (2, units)) / 1000
    np.savetxt(tmp_path / "2022.csv", responses.T, "%g", ",")
    np.savetxt(tmp_path / "turned.tsv", np.vstack([np.arange(units), responses]), "%g", "\t")
    numbered = np.column_stack([np.arange(units) + 1, responses.T])
    np.savetxt(tmp_path / "numbered.csv", numbered, "%g", ";", header="unit;a;b", comments="")
    np.save(tmp_path / "plain.npy", responses)
    scipy.io.savemat(tmp_path / "V.mat", {"V": responses.T, "speeds": [1, 2]})
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_responses(path), responses, err_msg=path.name)


def test_other_sizes_follow_the_convention_of_the_format(saved, tmp_path):
    assert read_responses(saved("0.1,0.2,0.3\n0.4,0.5,0.6")).shape == (3, 2)
    np.save(tmp_path / "small.npy", TABLE)
    assert read_responses(tmp_path / "small.npy").shape == (2, 3)


def test_gap_in_an_array_is_located(tmp_path):
    np.save(tmp_path / "gap.npy", [[1, 2], [np.nan, 4]])
    with pytest.raises(InputError, match="nan in row 2, column 1"):
        read_table(tmp_path / "gap.npy")


ODD_LINES = ["", "# note", "Total{0}1{0}2", "mean{0}1{0}2{0}3", "1{0}NA{0}3", "x{0}y{0}z", "1{0}2"]
ODD_LINES += ["nan{0}1{0}2{0}3", "1{0}2{0}3{0}4{0}5", "{0}{0}", "1,5{0}2.5{0}3", "inf{0}1e999{0}1"]


@settings(max_examples=200)
@given(
    st.sampled_from([",", ";", "\t", " ", "|", ", "]),
    st.sampled_from(["{:.3f}", "{:.0f}", "{:.2e}", '"{:.1f}"']),
    st.sampled_from(["", "cell7", '"a b"', "a\xa07", "Mean"]),
    st.sampled_from([[], [""], ["", "note"]]),
    st.booleans(),
    st.booleans(),
    st.dictionaries(st.integers(0, 30), st.sampled_from(ODD_LINES), max_size=3),
)
def test_reading_in_bulk_changes_nothing(
    tmp_path_factory, gap, style, label, margin, comma, allow_missing, odd
):
    rows = np.random.default_rng(0).normal(0, 50, (30, 3))
    cells = [[style.format(x).replace(".", "," if comma else ".") for x in row] for row in rows]
    lines = [gap.join([label] * bool(label) + row + margin) for row in cells]
    for place, line in odd.items():
        lines.insert(place, line.format(gap))
    (path := tmp_path_factory.getbasetemp() / "tall.csv").write_text("\n".join(lines), "utf-8")

    def outcome(tall):
        with mock.patch.object(delimited, "_TALL", tall):
            try:
                return str(read_table(path, allow_missing=allow_missing).tolist())
            except InputError as error:
                return str(error)

    assert outcome(tall=1) == outcome(tall=1000)
