"""Subtitles in legacy encodings, and captions that roll."""

import pytest

from cuelens.core.errors import FileError
from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.core.tracks import read_speech


def srt(*cues):
    def stamp(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    return "".join(f"{n}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n" for n, (start, end, text) in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"00:{start:06.3f} --> 00:{end:06.3f}\n{text}\n\n" for start, end, text in cues)


def said(path):
    return [turn.text for turn in read_speech(path)]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Dzień dobry", "cp1250"),
        ("Świetnie, dziękuję, proszę usiąść.", "iso8859-2"),
        ("Dobrý den, jak se máte? Děkuji.", "cp1250"),
        ("¿Qué mano abre la puerta, señor?", "cp1252"),
        ("It’s the café", "cp1252"),
        ("Привет, как дела?", "cp1251"),
        ("こんにちは、元気ですか", "cp932"),
        ("你好，今天天气很好", "gbk"),
    ],
)
def test_text_in_a_legacy_encoding_is_read_rightly(write, words, encoding):
    assert said(write("a.srt", srt((1, 2, words)).encode(encoding))) == [words]
    english = "".join(f"{n},Which hand opens the door?\n" for n in range(10_000))
    (contents,) = detect.read(write("q.csv", f'id,question\n{english}x,"{words}"\n'.encode(encoding)))
    assert contents.questions[-1].text == words and "not UTF-8, so read as" in contents.notes[0]


@pytest.mark.parametrize("track", ["in/talk.srt", "in/subs/talk.srt"])
def test_the_report_names_a_track_s_encoding_once_unless_it_is_unicode(write, path, tmp_path, track):
    write("in/talk.mp4", ""), write("in/q.csv", "id,video,question\n1,talk.mp4,Who?\n")
    write(track, srt((1, 2, "Dzień dobry")).encode("cp1250"))
    write("in/talk.en.vtt", vtt((1, 2, "Dzień dobry")).encode("utf-16"))
    (warning,) = import_files(path, [tmp_path / "in"]).warnings
    assert warning.startswith("talk.srt: not UTF-8, so read as Windows-1250")
    assert import_files(path, [tmp_path / "in"]).warnings == []


def rolled(lines, holds):
    """Each line comes in under the last. With `holds`, a cue of 10 ms shows it alone in between, as on YouTube."""
    for n, line in enumerate(lines):
        yield 2 * n, 2 * n + (1.99 if holds else 2), f"{lines[n - 1] if n else ' '}\n{line}"
        if holds:
            yield 2 * n + 1.99, 2 * n + 2, f"{line}\n "


@pytest.mark.parametrize("holds", [True, False])
@pytest.mark.parametrize("writer", [srt, vtt])
def test_rolling_captions_give_each_line_as_often_as_it_was_said(write, writer, holds):
    lines = ["shut the door", "no", "no", "I said shut it", "shut the door", "right now"]
    turns = read_speech(write(f"a.{writer.__name__}", writer(*rolled(lines, holds))))
    assert [(turn.start, turn.text) for turn in turns] == [(2 * n, line) for n, line in enumerate(lines)]


@pytest.mark.parametrize(
    "texts",
    [
        ["No.", "No.", "No."],
        ["Row, row\nRow, row", "Row, row\nRow, row", "Row, row\nRow, row"],
        ["Say it.\nI do.", "I do.\nAgain.", "Good.\nNow go.", "Why?\nBecause."],
    ],
)
def test_repetitions_in_captions_that_do_not_roll_are_kept(write, texts):
    file = write("a.srt", srt(*((n, n + 1, text) for n, text in enumerate(texts))))
    assert said(file) == [text.replace("\n", " ") for text in texts]


def test_a_line_that_is_written_once_for_each_underlined_word_is_said_once(write):
    texts = ["<u>Go</u> on", "Go on", "Go <u>on</u>", "<u>Go</u> on", "Go <u>on</u>"]
    turns = read_speech(write("a.srt", srt(*((n, n + 1, text) for n, text in enumerate(texts)))))
    assert [(turn.start, turn.end, turn.text) for turn in turns] == [(0, 3, "Go on"), (3, 5, "Go on")]


def test_youtube_s_automatic_captions_are_read_once(shared):
    assert " ".join(said(shared / "cases/rolling-captions-a.vtt")) == "please pass the salt and the bread thank you"


def test_a_cue_past_the_limit_is_refused(write):
    with pytest.raises(FileError, match="line 2: a cue holds more than 1,000,000 characters"):
        read_speech(write("a.srt", srt((1, 2, "x" * 1_000_001))))
