"""The estimator of faces, from the video to its file, with and without a classifier."""

import numpy as np
import pytest
import torch
import transformers

from cuelens.core.estimating.classifier import Classifier
from cuelens.core.estimating.faces.estimation import FaceEstimation, FaceModels
from cuelens.core.estimating.faces.estimator import FacesEstimator
from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.tracks import read_signals
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.guesses import guess_spans
from cuelens.core.workers.errors import ModelUnavailable
from tests.support.faces import networks, talker
from tests.support.people import film

pytestmark = pytest.mark.xdist_group("faces")


def brightness_classifier(folder, labels=("dark", "bright"), network_class=transformers.ResNetForImageClassification):
    """Saves a real network whose weights are set so that it tells bright pictures from dark ones."""
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4], depths=[1], layer_type="basic", id2label=dict(enumerate(labels))
    )
    network = network_class(config)
    with torch.no_grad():
        for name, weights in network.named_parameters():
            if "convolution" in name:
                weights.fill_(1 / 147 if "embedder" in name else 0)
            elif name.startswith("classifier"):
                weights.copy_(torch.tensor([[0.0] * 4, [5.0] * 4] if weights.ndim == 2 else [7.0, 0.0]))
    network.save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}, do_normalize=False).save_pretrained(folder)
    return str(folder)


def estimated(video, classifier=None, first=None):
    given = EstimateInput(video, {}, None, first, False, 0, ClipTracks, lambda: None)
    estimation = FaceEstimation(FaceModels(networks(), classifier), given)
    shares = list(estimation.steps())
    assert shares == sorted(shares) and shares[-1] == 1
    out = video.with_suffix(".h5")
    FacesEstimator().write(out, estimation.found(), EstimateLabel(estimation.estimator, 1, "faces"), video)
    estimation.close()
    return read_signals(out)


def test_the_file_has_each_measure_with_nan_where_there_is_no_face_whichever_part_is_done_first(shared, tmp_path):
    pictures = talker(shared, "brbk7n")
    video = film(tmp_path / "talk.mp4", [*pictures, *np.zeros_like(pictures[:5])])
    signals = {signal.name: signal for signal in estimated(video, first=(0.5, 1))}
    for name in ("smile", "mouth_open", "brow_raise", "eyes_open", "head_yaw", "head_pitch"):
        assert signals[name].person == "Person 1"
        assert np.isfinite(signals[name].values).tolist() == [True] * 10 + [False] * 5


def test_a_named_classifier_gives_a_lane_that_is_labelled_as_its_guess(shared, tmp_path):
    pictures = talker(shared, "lbbc2a")
    fading = [(picture * np.interp(n, [5, 10], [1, 0.35])).astype(np.uint8) for n, picture in enumerate(pictures * 2)]
    classifier = Classifier(brightness_classifier(tmp_path / "light-net"), "image")
    spans = guess_spans(estimated(film(tmp_path / "talk.mp4", fading), classifier))
    assert [(span.title, span.label) for span in spans] == [
        ("Guess of light-net (Person 1)", "bright"),
        ("Guess of light-net (Person 1)", "dark"),
    ]
    assert [(span.start, span.end) for span in spans] == [pytest.approx((0, 1)), pytest.approx((1, 2))]


@pytest.mark.parametrize(
    ("options", "takes", "message"),
    [
        ({"labels": ("Female", "Male")}, "image", "nobody's age, gender or race"),
        ({"labels": ("10-19", "20-29")}, "image", "nobody's age, gender or race"),
        ({"network_class": transformers.ResNetModel}, "image", "lacks some of a classifier's weights"),
        ({}, "audio", "does not classify sound"),
    ],
)
def test_a_model_that_is_no_such_classifier_is_refused(tmp_path, options, takes, message):
    with pytest.raises(ModelUnavailable, match=message):
        Classifier(brightness_classifier(tmp_path, **options), takes)
