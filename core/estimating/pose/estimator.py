"""The estimator "pose", which finds the people in a video. The work itself is in `engine`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError
from cuelens.core.estimating.options import EstimateOptions, ModelChoice
from cuelens.core.estimating.protocol import CarriedOver, EstimateInput, EstimateSnapshot, Estimation, Estimator
from cuelens.core.estimating.weights import Weights
from cuelens.core.folders import absolute
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.text import count_of
from cuelens.core.tracks import PoseTrack, read_pose, write_pose
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.estimates import EstimateLabel, as_bystander, seems_first_person
from cuelens.core.tracks.person_corrections import reassignments_of

from . import carry_over
from .model_files import BODY, DETECTOR, WEIGHTS

if TYPE_CHECKING:
    from .engine import PoseEngine


class PoseEstimator(Estimator):
    """Its `model` is a person detector, or else a file in place of BlazePose's, or a folder of weights."""

    name = "pose"
    kind = "pose"
    noun = "people"
    title = "people and their 3D pose"
    needs = "picture"
    help = "Finds each person in the picture, with a box and a body"
    endings = (".h5", ".hdf5")
    icon = "human"
    key = "Shift+P"
    libraries = ("torch", "torchvision", "transformers", "ai_edge_litert", "cv2")
    model_choice = ModelChoice("&Detector", "A transformers object detector: its hub id or its folder")

    def start(self, models: "PoseEngine", given: EstimateInput) -> Estimation:
        return models.search(given.media, given.span, given.first, given.check, given.rate)

    def write(self, out: Path, found: Sequence[PoseTrack], label: EstimateLabel, media: Path) -> list[str]:
        write_pose(out, found, label)
        return [person.label for person in found]

    def load(self, options: EstimateOptions, files: Mapping[str, Path]) -> "PoseEngine":
        from cuelens.core.workers.networks import best_device

        from .engine import PoseEngine

        landmarks = {BODY.name: Path(options.model)} if _names_landmarks(options) else {}
        return PoseEngine({**files, **landmarks}, self.hub_models(options)[0], best_device())

    def default_model(self) -> str:
        return DETECTOR

    def hub_models(self, options: EstimateOptions) -> list[str]:
        return [options.model if options.model and not _names_landmarks(options) else DETECTOR]

    def needed_weights(self, options: EstimateOptions) -> list[Weights]:
        return [network for network in WEIGHTS if not (network == BODY and _names_landmarks(options))]

    def resolved(self, options: EstimateOptions) -> EstimateOptions:
        named, path, options = options.model, Path(options.model).expanduser(), super().resolved(options)
        if _names_landmarks(options):
            if not path.is_file():
                raise CueLensError(f"{named}: there is no such file.")
            return replace(options, model=str(absolute(path)))
        if named and path.is_dir() and not (path / "config.json").exists():
            if not any(file.suffix in (".tflite", ".whl") for file in path.iterdir()):
                raise CueLensError(f"{named}: this folder holds neither a detector nor BlazePose's weights.")
            return replace(options, model="", weights=str(absolute(path)))
        return options

    def suits(self, view: CameraView) -> bool:
        return not seems_first_person(view)

    def has_recorded(self, tracks: ClipTracks) -> bool:
        return tracks.has_recorded_bodies

    def beside(self, media: Path) -> Path:
        return media.with_suffix(self.endings[0])

    def shown_names(self, names: Sequence[str], is_first_person: bool) -> list[str]:
        return [as_bystander(name) if is_first_person else name for name in names]

    def summary(self, names: Sequence[str], is_first_person: bool) -> str:
        if is_first_person:
            return f"{count_of(len(names), 'bystander')} in first-person video"
        return count_of(len(names), "person", "people")

    def read(self, path: Path) -> Sequence[PoseTrack]:
        return read_pose(path)

    def has_corrections(self, file: TrackFile, tracks: Iterable[TrackFile]) -> bool:
        return bool(reassignments_of(file)) or any(carry_over.ties_into(track, file) for track in tracks)

    def carry_over(
        self, old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], is_same_view: bool
    ) -> CarriedOver:
        file, lost_corrections = carry_over.carry_reassignments(old, new, is_same_view)
        changed, lost_ties = carry_over.carry_ties(old, new._replace(file=file), others, is_same_view)
        return CarriedOver([file, *changed], [*lost_corrections, *lost_ties])

    def with_old_names(self, old: EstimateSnapshot, new: EstimateSnapshot) -> tuple[Sequence[PoseTrack], list[str]]:
        return carry_over.with_old_labels(old, new)


def _names_landmarks(options: EstimateOptions) -> bool:
    return options.model.endswith(".tflite")
