import io

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from cuelens.core.errors import FileError
from cuelens.core.tracks import TRACK_KINDS, Signal, read_signals, write_signals
from cuelens.core.tracks.discovery import track_kind_of
from cuelens.core.tracks.estimates import EstimateLabel
from tests.support.clips import write_clip
from tests.support.track_files import npy_bytes, npz_bytes

UNEVEN = [0, 0.04, 0.08, 0.2, 0.24, 0.28, 0.4, 0.44, 0.48, 0.52]  # the times of a video's frames
NAN = np.nan


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("signals") / "talk.mp4", times=UNEVEN, rate=25)


def by_title(signals):
    return {signal.title: signal for signal in signals}


def assert_holds(signal, times, values):
    np.testing.assert_allclose(signal.times, times, atol=1e-6)
    np.testing.assert_allclose(signal.values, values)


@pytest.mark.parametrize(
    "text",
    [
        "time,attention\n0,0.1\n0.5,\n61,0.3\n",
        "\ufeffTime (s), attention\r\n0, 0.1\r\n0.5, NaN\r\n61, 0.3\r\n\r\n",
        "t\tattention\n61\t0.3\n0\t0.1\n0.5\tNA\n",
        "seconds;attention\n0;0,1\n0,5;\n61;0,3\n",
        "time_ms,attention\n0,0.1\n500,null\n61000,0.3",
        "timestampUs,attention\n0,0.1\n500000,inf\n61000000,0.3\n",
        "time,attention\n00:00,0.1\n0:00.5,\n1:01,0.3\n",
        "time,attention\n0 days 00:00:00,0.1\n0 days 00:00:00.500000,\n0 days 00:01:01,0.3\n",
        "timestamp,attention\n2024-05-01 10:00:00,0.1\n2024-05-01T10:00:00.5,\n2024-05-01 10:01:01,0.3\n",
        "timestamp,attention\n1714557600000,0.1\n1714557600500,\n1714557661000,0.3\n",
        '# made by a script\n"","time","attention","phase"\n"1",0,0.1,"a"\n"2",0.5,NA,"b"\n"3",61,0.3,"c"\n',
        "time,signal,value\n0,attention,0.1\n0.5,attention,\n61,attention,0.3\n0,attention,0.1\n",
    ],
)
def test_a_signal_is_read_however_its_table_is_written(write, text):
    path = write("a.csv", text)
    (signal,) = read_signals(path)
    assert (signal.name, signal.person, signal.run) == ("attention", "", "")
    assert_holds(signal, [0, 0.5, 61], [0.1, NAN, 0.3])
    assert track_kind_of(path) == "signals"


def test_rows_are_told_apart_by_signal_person_and_run(write):
    rows = "0,smile,Ana,,1,\n0,smile,Bo,,2,\n1,smile,Ana,,3,\n0,gaze,Ana,big,4,deg\n"
    signals = by_title(read_signals(write("a.csv", "time,name,person,run,value,unit\n" + rows)))
    assert list(signals) == ["smile (Ana)", "smile (Bo)", "gaze (Ana, big)"]
    assert_holds(signals["smile (Ana)"], [0, 1], [1, 3])
    assert signals["gaze (Ana, big)"].unit == "deg"


def test_a_signal_may_have_a_name_that_other_tables_give_to_people_or_times(write):
    signals = read_signals(write("a.csv", "time,face,onset\n0,0.5,1\n1,0.75,0\n"))
    assert [signal.title for signal in signals] == ["face", "onset"]


def test_a_unit_in_brackets_is_the_signals_unit(write):
    speed, wrist = read_signals(write("a.csv", "time,speed (m/s),wrist (left)\n0,1,True\n1,2,false\n"))
    assert (speed.name, speed.unit, wrist.name) == ("speed", "m/s", "wrist (left)")
    assert_holds(wrist, [0, 1], [1, 0])


@pytest.mark.parametrize("first", [0, 1])
def test_frames_get_the_real_times_of_the_video_beside_them(video, first):
    path = video.with_suffix(f".from{first}.csv")
    path.write_text("frame,score\n" + "".join(f"{first + frame},{frame}\n" for frame in range(10)))
    assert_holds(read_signals(path)[0], UNEVEN, range(10))


def test_frames_without_a_video_say_that_their_times_are_assumed(write):
    path = write("a.csv", "frame,score\n0,1\n15,2\n")
    assert not read_signals(path)[0].timed
    assert_holds(read_signals(path, rate=10)[0], [0, 1.5], [1, 2])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,a\n0,1\n1,oops\n2,3\n", 'row 3: a "oops" is not a number'),
        ("time,a\n0,1\n\n,2\n", "row 4: it has no time"),
        ("time,a\n0,1\n1:7x,2\n", 'row 3: time "1:7x" is not a time'),
        ("time,a\n0,1\n0,2\n", "row 3: its time, 0 s, is that of row 2"),
        ("time,a\n0,1\n1,2,3\n", "row 3: it has 3 cells"),
        ("time,a,b\n0,1,1\n1,2", "row 3: the file is cut off"),
        ("time,a,a\n0,1,2\n", 'two columns are called "a"'),
        ("when,a\n0,1\n", "no column called time or frame"),
        ("time,a\n", "no rows"),
        ("time,a\n0,1\n40,1\n80,1\n120,1\n", "Call it time_s, time_ms or time_frame"),
        ("frame,a\n0,1\n50,1\n", "its frame runs to 50, and the video has 10 frames"),
        ("frame,a\n0.5,1\n", "0.5 is not the number of a frame"),
        ("video,time,a\nx.mp4,0,1\ny.mp4,0,1\n", "several clips, so choose one of x, y"),
    ],
)
def test_a_table_that_is_bad_or_in_doubt_is_refused_by_name(write, video, text, words):
    with pytest.raises(FileError, match=words):
        read_signals(write("a.csv", text), video=video)


def test_milliseconds_under_a_plain_name_are_not_taken_for_seconds_without_a_video(write):
    path = write("a.csv", "time,a\n0,1\n33,2\n67,3\n100,4\n")
    with pytest.raises(FileError, match="may not count seconds"):
        read_signals(path)
    assert read_signals(path, time_unit="milliseconds")[0].times[-1] == 0.1


def parquet_bytes(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def hdf5_bytes(**arrays):
    with h5py.File(saved := io.BytesIO(), "w") as file:
        file.update(arrays)
    return saved.getvalue()


TIMES, VALUES = np.array(UNEVEN), np.array([NAN, *range(9)])
BINARY = {
    "a.parquet": lambda: parquet_bytes(time=TIMES, value=VALUES),
    "b.parquet": lambda: parquet_bytes(time=np.round(TIMES * 1000).astype("m8[ms]"), value=[None, *range(9)]),
    "a.h5": lambda: hdf5_bytes(**{"gaze/times": TIMES, "gaze/values": VALUES}),
    "b.h5": lambda: hdf5_bytes(table=np.rec.fromarrays([np.arange(10), VALUES], names="frame,value")),
    "a.npz": lambda: npz_bytes(t=TIMES, values=VALUES[:, None], names=["value"], fps=25),
    "a.npy": lambda: npy_bytes(VALUES.astype(">f4")),
    "b.npy": lambda: npy_bytes(np.column_stack([TIMES, VALUES])),
}


@pytest.mark.parametrize("name", BINARY)
def test_parquet_hdf5_and_arrays_hold_signals(write, video, name):
    path = write(name, BINARY[name]())
    (signal,) = read_signals(path, video=video)
    assert_holds(signal, UNEVEN, VALUES)
    assert track_kind_of(path) == "signals"
    with pytest.raises(FileError):
        read_signals(write(f"cut-{name}", BINARY[name]()[:-40]), video=video)


def test_an_array_that_does_not_fit_the_video_is_refused(write, video):
    with pytest.raises(FileError, match="4 rows and no times, and the video has 10 frames"):
        read_signals(write("a.npy", npy_bytes(np.ones(4))), video=video)


def test_written_signals_come_back_with_their_label_and_extras(tmp_path):
    boxes = {"boxes": np.ones((10, 4), np.float32)}
    written = [Signal("smile", TIMES, VALUES, "Ana", extras=boxes), Signal("pitch", TIMES, VALUES, unit="Hz", run="r")]
    write_signals(path := tmp_path / "a.h5", written, EstimateLabel("face mesh", 0.5))
    smile, pitch = read_signals(path)
    assert (smile.title, pitch.title, pitch.unit) == ("smile (Ana)", "pitch (r)", "Hz")
    assert smile.times is pitch.times
    assert smile.extras["boxes"].shape == (10, 4)
    assert_holds(pitch, UNEVEN, VALUES)
    assert TRACK_KINDS[track_kind_of(path)].estimate_in(path) == EstimateLabel("face mesh", 0.5)
    with pytest.raises(FileError, match="do not rise"):
        write_signals(path, [Signal("smile", TIMES[::-1], VALUES)])
    assert len(read_signals(path)) == 2


def openface_text(rows):
    landmarks = [f"x_{number}" for number in range(200)]
    lines = [", ".join(["frame, face_id, timestamp, confidence, success, pose_Rx", *landmarks, "AU12_r"])]
    for frame, face, success, smile in rows:
        lines.append(", ".join(map(str, [frame, face, (frame - 1) * 0.056, 0.9, success, 0.1, *[5] * 200, smile])))
    return "\n".join(lines) + "\n"


def test_openface_has_gaps_where_it_failed_and_counts_frames_from_one(write, video):
    rows = [(1, 0, 1, 1.5), (1, 1, 1, 0.5), (4, 0, 0, 0), (4, 1, 1, 0.0), (10, 0, 1, 2.5)]
    signals = read_signals(write("a.csv", openface_text(rows)), video=video)
    main = by_title(signal for signal in signals if not signal.is_detail)
    assert list(main) == ["AU12_r (person 0)", "pose_Rx (person 0)", "AU12_r (person 1)", "pose_Rx (person 1)"]
    assert_holds(main["AU12_r (person 0)"], [0, 0.2, 0.52], [1.5, NAN, 2.5])
    assert_holds(main["AU12_r (person 1)"], [0, 0.2, 0.52], [0.5, 0, NAN])
    assert main["pose_Rx (person 0)"].unit == "rad"


def test_openface_keeps_its_timestamps_without_the_video_that_it_was_run_on(write, video):
    path = write("a.csv", openface_text([(1, 0, 1, 1), (31, 0, 1, 2)]))
    for signals in (read_signals(path), read_signals(path, video=video)):
        assert_holds(signals[0], [0, 1.68], [1, 2])


def test_py_feat_faces_are_followed_when_their_order_changes(write, video):
    header = "frame,FaceRectX,FaceRectY,FaceRectWidth,FaceRectHeight,happiness,Identity_1,input,frame,approx_time\n"
    rows = [(0, "10,5,40,40", 0.1), (0, "200,5,40,40", 0.9), (3, "198,5,40,40", 0.8), (3, "12,6,40,40", 0.2)]
    text = "".join(f"{frame},{box},{joy},,/x/talk.mp4,{frame},00:00\n" for frame, box, joy in [*rows, (6, ",,,", "")])
    signals = by_title(read_signals(write("a.csv", header + text), video=video))
    assert_holds(signals["happiness (person 0)"], [0, 0.2, 0.4], [0.1, 0.2, NAN])
    assert_holds(signals["happiness (person 1)"], [0, 0.2, 0.4], [0.9, 0.8, NAN])
    assert not any("Identity" in title for title in signals)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("start,end,label\n0,1,wave\n", "spans"),
        ("frame,gesture\n0,wave\n1,nod\n", "spans"),
        ("video,start,end,label\na.mp4,0,1,wave\na.mp4,2,3,nod\n", "spans"),
        ("clip,frame,prediction\na,0,0.1\na,1,0.2\nb,0,0.5\n", "signals"),
        ("id,question,start,end,answer\n1,Who?,0,1,Ana\n", None),
        ("id,start,end\nq1,0,1\n", None),
        ("id,prediction,time\nq1,A,0.5\nq2,B,0.7\n", None),
        ("prediction,label,time\n1,1,0.9\n0,1,0.3\n2,2,0.5\n", None),
        ("video,pred,time\na,1,0.5\nb,2,0.7\n", None),
        ("video,start,end,label\na.mp4,0,1,wave\nb.mp4,2,3,nod\n", None),
        ("video,start,end,sentence\na.mp4,0,1,He waves\na.mp4,2,3,He nods\n", None),
        ("clip,recording,start,end\na,long.mp4,0,1\na,side.mp4,0,1\n", None),
    ],
)
def test_tables_of_questions_results_and_clips_are_no_tracks(write, text, kind):
    assert track_kind_of(write("table.csv", text)) == kind
