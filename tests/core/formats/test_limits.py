"""Small files that would unpack to far more, or take very long, are refused at a limit."""

import io
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from cuelens.core.errors import FileError
from cuelens.core.formats.tables import unpacking, workbook
from cuelens.core.importing import import_files, inputs
from cuelens.core.json_files import parse_documents

ROW = '{"id": "q%d", "question": "Who waves?", "response": "A"}\n'


def write_workbook(path, rows):
    """Writes a workbook with a header, and then these rows of XML."""
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "question", "response"])
    book.save(packed)
    with zipfile.ZipFile(packed) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", rows.encode() + b"</sheetData>"))
    return path


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("<row><c><v>1</v></c></row>" * 100_000, "100 times its own size"),
        ('<row r="999999999"><c r="A999999999"><v>1</v></c></row>', "more than 1,048,576 rows"),
        ('<row r="2"><c r="XFD2"><v>1</v></c></row>', "row 2: it has 16,384 columns"),
        ('<row><c r="C2" t="s"><v>99</v></c></row>', "not a readable xlsx"),
    ],
    ids=["packed", "far row", "far column", "missing text"],
)
def test_a_workbook_past_a_limit_is_refused_and_nothing_is_written(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(workbook, "WORKBOOK", unpacking.WORKBOOK._replace(always=2**20))
    with pytest.raises(FileError, match=message):
        import_files(tmp_path / "a.cuelens", [write_workbook(tmp_path / "a.xlsx", rows)])
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


@pytest.mark.parametrize("keeps_dictionary", [False, True])
def test_a_parquet_file_that_uses_one_long_text_in_every_row_is_refused(tmp_path, keeps_dictionary):
    column = pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * 100_000), pyarrow.array(["q" * 500_000]))
    table, path = pyarrow.table({"question": column, "response": column}), tmp_path / "a.parquet"
    pyarrow.parquet.write_table(table, path, store_schema=keeps_dictionary, write_statistics=False)
    with pytest.raises(FileError, match="1,000 times its own size"):
        import_files(tmp_path / "a.cuelens", [path])


def test_a_file_that_is_too_large_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "file_digest", None)
    with (tmp_path / "a.jsonl").open("w") as file:
        file.write(ROW % 1)
        file.truncate(3 * 1024**3)
    with pytest.raises(FileError, match="the limit is 2 GB"):
        import_files(tmp_path / "a.cuelens", [tmp_path / "a.jsonl"])


def test_a_large_file_that_opens_too_deep_is_refused_unparsed_but_brackets_in_text_are_not(tmp_path):
    with pytest.raises(FileError, match=r"near its start: .* 100 levels"):
        parse_documents(tmp_path, "[" + "[" * 200 + "]" * 200 + ", 1" * 100_000 + "]", [])
    text = '["\\"' + "[" * 300_000 + '"]'
    assert len(parse_documents(tmp_path, text, [])) == 1


def test_one_bad_line_among_many_is_left_out_and_many_stop_the_file(tmp_path):
    lines, notes = [ROW % number for number in range(20)], []
    lines[4] = '{"id": "q4", "question": "Who wa\n'
    documents = parse_documents(tmp_path, "".join(lines), notes)
    assert [line for line, _ in documents] == [line for line in range(1, 21) if line != 5]
    assert notes == ["line 5 is not valid JSON, and was left out."]
    with pytest.raises(FileError, match="not valid JSON"):
        parse_documents(tmp_path, "".join(lines[:8]), [])
