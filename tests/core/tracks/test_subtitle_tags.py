"""The title of a video's subtitles may hold any bytes."""

from fractions import Fraction

import av

from cuelens.core.tracks.readers.by_ending import read_speech, recordings_in


def test_subtitles_whose_title_is_not_unicode_get_a_name_that_can_be_stored(tmp_path, write):
    words = write("words.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    with av.open(words) as source, av.open(tmp_path / "talk.mkv", "w") as output:
        stream = output.add_stream_from_template(source.streams[0])
        stream.metadata["title"], stream.time_base = "caf__", Fraction(1, 1000)
        packet = next(source.demux())
        packet.stream = stream
        output.mux(packet)
    write("talk.mkv", (tmp_path / "talk.mkv").read_bytes().replace(b"caf__", b"caf\xe9\xff"))
    (name,) = recordings_in(tmp_path / "talk.mkv")
    assert name == "1: caf\ufffd\ufffd"
    assert [turn.text for turn in read_speech(tmp_path / "talk.mkv", name)] == ["Hello"]
