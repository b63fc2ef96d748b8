import ezc3d
import numpy as np
import pytest

from cuelens.core.errors import FileError
from cuelens.core.tracks import read_pose
from tests.support.track_files import assert_stands, standing

PLUG_IN_GAIT = {
    "SHO": "shoulder",
    "ELB": "elbow",
    "WRA": "wrist",
    "ASI": "hip",
    "KNE": "knee",
    "ANK": "ankle",
    "TOE": "toe",
}
MARKERS = {
    f"{side[0].upper()}{mark}": f"{side}_{part}" for side in ("left", "right") for mark, part in PLUG_IN_GAIT.items()
}


def write_c3d(path, labels, points, unit="mm", first_frame=0):
    file = ezc3d.c3d()
    stated = file["parameters"]["POINT"]
    stated["RATE"]["value"], stated["LABELS"]["value"], stated["UNITS"]["value"] = [100], labels, [unit]
    file["header"]["points"]["first_frame"] = first_frame
    file["data"]["points"] = np.concatenate([points, np.ones_like(points[..., :1])], axis=-1).T
    file.write(str(path))
    return path


@pytest.mark.parametrize(
    ("unit", "scale", "axes"), [("mm", 1000, [0, 1, 2]), ("m", 1, [1, 2, 0]), ("", 100, [0, 1, 2])]
)
def test_plug_in_gaits_markers_stand_upright_in_metres(tmp_path, unit, scale, axes):
    points = standing([*MARKERS.values(), "head", "head"])[..., axes] * scale
    points[3, 0], points[4, 0] = np.nan, 0
    path = write_c3d(tmp_path / "a.c3d", [*MARKERS, "LKneeAngles", "*15"], points, unit, first_frame=50)
    (person,) = read_pose(path)
    assert_stands(person)
    assert person.names == list(MARKERS.values())
    assert np.isnan(person.joint("left_shoulder")[:, 0]).tolist() == [frame in (3, 4) for frame in range(10)]
    np.testing.assert_allclose(person.times, 0.5 + np.arange(10) / 100)


def test_each_subject_is_a_person_and_a_cut_off_file_is_refused(tmp_path, write):
    labels = [f"{subject}:{marker}" for subject in ("Ana", "Bo") for marker in MARKERS]
    path = write_c3d(tmp_path / "a.c3d", labels, standing([*MARKERS.values()] * 2, 40) * 1000)
    assert [person.label for person in read_pose(path)] == ["Ana", "Bo"]
    with pytest.raises(FileError, match="cut off: it should hold 40 frames"):
        read_pose(write("cut.c3d", path.read_bytes()[:-2000]))
    with pytest.raises(FileError, match="not a C3D file"):
        read_pose(write("text.c3d", "hello" * 200))
