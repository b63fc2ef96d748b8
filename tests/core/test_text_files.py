"""Reading the user's text and JSON files, whatever their encoding."""

import pytest

from cuelens.core.errors import FileError
from cuelens.core.json_files import SeveralDocuments, read_json
from cuelens.core.text_files import read_start, read_text

ENGLISH = "".join(f"{number},Which hand opens the door?\n" for number in range(20_000))
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "text", ["id,question\n1,Who?\n", "id,question\n1,Zoë, 你好 👋\n", f"{ENGLISH}x,café\n"], ids=len
)
def test_unicode_is_read_without_a_note(write, text, encoding):
    notes = []
    assert read_text(write("a.csv", text.encode(encoding)), notes) == text
    assert notes == []


@pytest.mark.parametrize("line_end", ["\n", " "])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_come_only_at_the_end_of_a_long_file_decide_its_encoding(write, encoding, line_end):
    text = ENGLISH.replace("\n", line_end) + "x,¿Qué mano abre la puerta, señor?"
    assert read_text(write("a.csv", text.encode(encoding))) == text


@pytest.mark.parametrize("start", ["ID3", "PAR1", "MZ", "OTTO", '<meta charset="windows-1251">'])
def test_utf_8_that_starts_like_another_type_of_file_is_still_text(write, start):
    text = f"{start},Zoë\n"
    assert read_text(write("a.csv", text)) == text


def test_padding_after_the_text_is_left_out(write):
    notes = []
    assert read_text(write("a.csv", b"id,question\r\n1,Who?\r\n" + bytes(5000)), notes) == "id,question\n1,Who?\n"
    assert notes == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("id\nZoë, 你好".encode()[:-1], "cut off in the middle of a character"),
        (b"id,question\n1,\0\0\0Who?\n", "zero bytes"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not readable text"),
    ],
)
def test_what_is_not_whole_text_is_refused_with_the_cause(write, data, cause):
    with pytest.raises(FileError, match=f"a.csv.*{cause}"):
        read_text(write("a.csv", data))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_start_of_a_file_may_end_inside_a_character(write, encoding):
    file = write("a.vtt", ("WEBVTT\r\n\r\n" + "你好" * 50).encode(encoding))
    assert read_start(file, 41).startswith("WEBVTT\n\n你好你好")


def test_one_json_document_is_told_from_several_and_from_a_damaged_one(write):
    assert read_json(write("a.json", '{"a": ["Zoë"]}\n'.encode("utf-16"))) == {"a": ["Zoë"]}
    with pytest.raises(SeveralDocuments, match="line 2"):
        read_json(write("b.json", '{"a": 1}\n{"a": 2}\n'))
    for text, cause in [
        ('{"a":\n[1, 2', "line 2: the file is cut off"),
        ("{'a': [1, 2, 3]}", "line 1: .*not valid JSON"),
    ]:
        with pytest.raises(FileError, match=cause):
            read_json(write("c.json", text))
