"""The real networks on real video."""

import av
import numpy as np
import pytest
import transformers

from benchmarks.pose import aligned_error, knee_dips
from cuelens.core.errors import Cancelled
from cuelens.core.estimating import weights
from cuelens.core.estimating.pose.body import ELBOWS, HIPS, LEGS, SHOULDERS, WRISTS
from cuelens.core.estimating.pose.detector import PersonDetector
from cuelens.core.estimating.pose.engine import PoseEngine
from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.estimating.pose.model_files import BODY, DETECTOR, FACE, WEIGHTS
from cuelens.core.tracks.pose import UNSURE
from cuelens.core.tracks.readers.by_ending import read_pose, read_speech
from cuelens.core.tracks.speaker_links import match_by_lips
from cuelens.core.workers.errors import ModelUnavailable
from tests.support.clips import write_clip
from tests.support.people import DEMO, across, film, people_in, pictures_of

pytestmark = pytest.mark.xdist_group("pose")


@pytest.fixture(scope="module")
def files():
    return weights.fetch(WEIGHTS)


@pytest.fixture(scope="module")
def estimator(files):
    return PoseEngine(files, DETECTOR, "cpu")


@pytest.fixture
def clips(shared):
    return shared / "first-study" / "clips"


def test_a_squat_dips_twice_with_the_feet_on_the_floor(estimator, clips):
    (person,) = people_in(estimator, clips / "squat.mp4")
    assert len(person.times) == 213
    assert knee_dips(person) == pytest.approx([2.3, 5.3], abs=0.2)
    assert np.ptp(person.joint("left_hip")[:, 2]) > 0.35
    assert np.abs(person.floor).max() < 0.05


def test_the_balancing_man_lifts_his_right_leg_as_the_cameras_measured(estimator, clips):
    man, _bystander = people_in(estimator, clips / "balance.mp4")
    assert len(man.times) == 100
    assert man.joint("right_ankle")[:, 2].max() > man.joint("left_ankle")[:, 2].max() + 0.15
    assert aligned_error(man, read_pose(clips / "balance.trc")[0]) <= 85


def test_the_mirror_image_gives_the_same_landmarks_on_the_same_sides(estimator, clips):
    (picture,) = pictures_of(clips / "squat.mp4", [0])
    head = estimator.networks.heads(picture, Crop.whole(picture.shape[1::-1]))[0]
    crop = estimator.networks.landmarks(picture, head.body_crop).next_crop
    crop = crop._replace(x=crop.x + 0.05 * crop.side)  # off centre, so that an output that is not turned back shows
    plain, mirrored = (estimator.networks.landmarks(picture, crop, mirrored=way) for way in (False, True))
    assert 0 < mirrored.distance_to(plain) < 0.04
    assert np.abs(mirrored.joints - plain.joints)[SHOULDERS + HIPS, :2].max() < 0.08
    assert mirrored.is_clear[SHOULDERS + HIPS].all()
    assert mirrored.box == pytest.approx(plain.box, abs=0.03 * crop.side)


def test_two_people_keep_their_identities_through_a_late_entry_and_a_somersault(estimator, shared):
    jumper, walker = people_in(estimator, shared / "video" / "sports2d_demo.mp4")
    assert (jumper.times[0], walker.times[0]) == pytest.approx((0, 1.25), abs=0.2)
    assert jumper.times[-1] > 7
    assert across(jumper)[0] < 0.5 < across(jumper)[-1]
    assert across(walker)[0] > 0.8 > 0.1 > across(walker)[-1]
    assert np.abs(np.diff(across(walker))).max() < 0.03


def test_of_two_men_shown_to_the_waist_the_one_who_speaks_is_told(estimator, clips):
    people = people_in(estimator, clips / "statement.mp4", span=(0.5, 3.5))
    assert [(person.times[0], len(person.times)) for person in people] == [(0.5, 36)] * 2
    assert match_by_lips(read_speech(clips / "statement.vtt"), people) == {"Speaker 1": 1}
    for person in people:
        assert person.sighting.confidence[:, HIPS + LEGS].max() < UNSURE
        assert np.ptp(person.joint("nose")[:, 2]) < 0.06


def test_in_a_split_screen_nobody_is_given_the_others_hands(estimator, shared):
    host, guest = people_in(estimator, shared / "people" / "interview.mp4", span=(9, 10))
    assert host.sighting.boxes[:, 2].max() < 0.52
    assert (host.sighting.confidence[:, ELBOWS + WRISTS + HIPS + LEGS] < UNSURE).all()
    assert (guest.sighting.confidence[:, WRISTS] >= UNSURE).mean() > 0.8


def test_two_faces_side_by_side_are_two_people(estimator, shared, tmp_path):
    left, right = (pictures_of(shared / "people" / "grid" / name, range(6)) for name in ("lbax4n.mpg", "lbbc2a.mpg"))
    people = people_in(estimator, film(tmp_path / "pair.mp4", list(np.concatenate([left, right], axis=2))))
    assert [(len(person.times), across(person)[0] > 0.5) for person in people] == [(6, False), (6, True)]


def test_people_are_found_again_after_cuts_to_other_people_and_other_distances(estimator, clips, tmp_path):
    both = pictures_of(clips / "statement.mp4", range(24))
    views = (np.s_[20:200], np.s_[20:110, 150:310], np.s_[35:125, :160], np.s_[20:110, 150:310])
    shots = [picture[views[at // 6]] for at, picture in enumerate(both)]
    shots = [shot if len(shot) == 180 else shot.repeat(2, 0).repeat(2, 1) for shot in shots]
    left, right = people_in(estimator, film(tmp_path / "cuts.mp4", shots))
    assert (left.times * 10).round().tolist() == [*range(6), *range(12, 18)]
    assert (right.times * 10).round().tolist() == [*range(12), *range(18, 24)]


def test_someone_who_leaves_and_comes_back_is_one_person_and_another_is_not(estimator, tmp_path):
    (mime,), (other,) = (pictures_of(DEMO / name, [20]) for name in ("mime.mp4", "exercise-third_person.mp4"))
    room = np.concatenate([mime[:, :384], *[mime[:, 384:], mime[:, :383:-1]] * 2], axis=1)
    lefts = [0, 0, 0, *range(0, 400, 40), *[400] * 10, *range(400, 0, -40), 0, 0, 0]
    pictures = [room[:, left : left + 768] for left in lefts] + [other] * 6
    first, second = people_in(estimator, film(tmp_path / "exit.mp4", pictures))
    assert (first.times[0], first.times[-1], second.times[0]) == pytest.approx((0, 3.5, 3.6))
    assert first.at(1.8) is None


def test_the_interval_comes_first_and_is_joined_to_the_rest(estimator):
    search = estimator.search(DEMO / "conversation.mp4", span=(2, 4), first=(3, 3.6))
    steps = search.steps()
    next(share for share in steps if share >= 0.3)
    assert [(person.times[0], person.times[-1]) for person in search.found()] == [pytest.approx((3, 3.56))] * 2
    list(steps)
    search.close()
    truths = sorted(read_pose(DEMO / "conversation.h5"), key=lambda truth: truth.joint("left_hip")[0, 0])
    for person, truth in zip(search.found(), truths, strict=True):
        assert person.times == pytest.approx(np.arange(50, 100) / 25)
        assert person.joints.dtype == np.float32
        assert np.ptp(across(person)) < 0.1
        assert person.joint("left_hip")[0, 0] == pytest.approx(truth.joint("left_hip")[50, 0], abs=0.25)


def test_a_wearers_own_arm_is_nobody(estimator):
    assert people_in(estimator, DEMO / "exercise-first_person.mp4", span=(5.6, 6)) == []


def test_real_legs_and_hands_without_a_head_are_nobody(estimator, clips, tmp_path):
    legs = [picture[:359:-1, 250:890] for picture in pictures_of(clips / "deadlift.mp4", range(50, 55))]
    hands = [
        picture[200:380, 150:470].repeat(2, 0).repeat(2, 1)
        for picture in pictures_of(clips / "sign.mkv", range(20, 25))
    ]
    assert people_in(estimator, film(tmp_path / "limbs.mp4", legs + hands)) == []


def test_clips_without_people_give_none(estimator, tmp_path):
    assert people_in(estimator, film(tmp_path / "black.mp4", [np.zeros((180, 320, 3), np.uint8)] * 30)) == []
    assert people_in(estimator, write_clip(tmp_path / "tiny.mp4", 3, size=(16, 2))) == []
    assert people_in(estimator, DEMO / "mime.mp4", span=(100, 110)) == []


def test_a_single_frame_that_is_stored_on_its_side_gives_an_upright_person(estimator, tmp_path):
    (picture,) = pictures_of(DEMO / "mime.mp4", [20])
    video = film(
        tmp_path / "turned.mp4", [np.rot90(picture, -1)], prepare=lambda stream: stream.set_display_rotation(90)
    )
    (person,) = people_in(estimator, video)
    left, top, right, bottom = person.sighting.boxes[0]
    assert (left, top, right, bottom) == pytest.approx((0.25, 0.17, 0.38, 0.9), abs=0.05)
    assert person.joint("nose")[0, 2] > 1.3


def test_uneven_times_are_kept_and_a_damaged_frame_is_passed_over(estimator, tmp_path):
    times = [0, 1, 2, 4, 5, 6, 7, 9, 12, 13]
    video = film(tmp_path / "uneven.mov", pictures_of(DEMO / "mime.mp4", range(10)), times, codec="mjpeg")
    with av.open(video) as file:
        packet = list(file.demux())[5]
    with video.open("r+b") as file:
        file.seek(packet.pos)
        file.write(bytes(packet.size))
    (person,) = people_in(estimator, video)
    assert person.times * 10 == pytest.approx(times)


def test_a_search_can_be_stopped_inside_the_detector(estimator):
    def check():
        raise Cancelled

    search = estimator.search(DEMO / "mime.mp4", check=check)
    with pytest.raises(Cancelled) as stopped:
        next(search.steps())
    search.close()
    assert any("transformers" in str(entry.path) for entry in stopped.traceback)


def test_weights_of_the_wrong_kind_are_named(files, write):
    cut_off = write("cut.tflite", files[BODY.name].read_bytes()[:5000])
    for wrong in (files[FACE.name], write("text.tflite", "not a network"), cut_off):
        with pytest.raises(ModelUnavailable, match=f"{wrong.name} could not be loaded as BlazePose's landmark network"):
            PoseEngine(files | {BODY.name: wrong}, DETECTOR, "cpu")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('{"model_type": "bert"}', "is a bert model, which does not detect objects"),
        ('{"model_type": "yolos", "id2label": {"0": "cat"}}', 'has no label "person"'),
        ('{"model_type": "yolos", "id2label": {"0": "Person"}}', "could not be loaded"),
    ],
)
def test_a_detector_that_cannot_find_people_is_refused(write, config, cause):
    with pytest.raises(ModelUnavailable, match=cause):
        PersonDetector(str(write("model/config.json", config).parent), "cpu")


def test_another_kind_of_detector_loads_from_a_folder(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "num_detection_tokens": 2}
    network = transformers.YolosForObjectDetection(transformers.YolosConfig(id2label={0: "cat", 1: "person"}, **sizes))
    network.class_labels_classifier.layers[-1].bias.data[1] = 9
    network.save_pretrained(tmp_path)
    transformers.YolosImageProcessor().save_pretrained(tmp_path)
    found = PersonDetector(str(tmp_path), "cpu").people(np.zeros((100, 200, 3), np.uint8), lambda: None)
    assert [one.box.tolist() for one in found] == [pytest.approx([50, 25, 150, 75], abs=2)] * 2
