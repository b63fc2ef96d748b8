"""A kind of track as a plug-in would write it: one module, with plain lanes and a lane of its own.

A file is a CSV of `time,eyes_open`. The eyes count as shut under the `threshold` setting.
"""

from dataclasses import dataclass, replace

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks.track import Curve, CutFile, NumberSetting, Spans, Track, in_spans

HEADER = "time,eyes_open"


def blinks_text(times, values):
    return "".join([f"{HEADER}\n", *(f"{time:.3f},{value:g}\n" for time, value in zip(times, values, strict=True))])


@dataclass(frozen=True, eq=False)
class Blinks(Track):
    kind = "blinks"
    title = "Blinks"
    noun = "blinks"
    endings = (".csv",)
    lane_builder = f"{__name__}:build_lanes"

    times: np.ndarray
    eyes_open: np.ndarray

    @classmethod
    def recognises(cls, path):
        with path.open("rb") as file:
            return file.readline().strip() == HEADER.encode()

    @classmethod
    def load(cls, file, clip, frame_times):
        try:
            times, eyes_open = np.loadtxt(file.path, delimiter=",", skiprows=1, ndmin=2).T
        except (OSError, ValueError) as error:
            raise FileError(file.path, "these are not blinks.") from error
        return cls(file, times + file.offset, eyes_open)

    @property
    def end(self):
        return float(self.times[-1])

    def shifted(self, seconds):
        return replace(self, times=self.times + seconds)

    def write_cut(self, request):
        inside = in_spans(self.times, request.spans)
        if not inside.any():
            return None
        request.out.write_text(blinks_text(self.times[inside] - self.file.offset, self.eyes_open[inside]))
        return CutFile(request.out)

    def lanes(self):
        shut = self.times[self.eyes_open < self.file.settings.get("threshold", 0.5)]
        return [
            Spans("Eyes shut", [(time, time + 0.1, "blink") for time in shut]),
            Curve("Eyes open", self.times, self.eyes_open),
        ]

    @classmethod
    def settings(cls, is_estimate):
        return [NumberSetting("threshold", "Threshold", "Under this the eyes are shut", "of open", 1.0)]


def build_lanes(context):
    """Returns a lane on which a drag sets the threshold, from 0 at the left to 1 at the right."""
    from cuelens.viewers.timeline.drags import Drag
    from cuelens.viewers.timeline.lane import PointerTarget, TrackLane, add_entry, new_menu

    class SetThreshold(Drag):
        def __init__(self, lane):
            self._lane, self._share = lane, 0.5

        def move(self, x, axis):
            self._share = round((x - axis.left) / (axis.right - axis.left), 2)

        def release(self, axis):
            self._lane.store({"threshold": self._share})

    class ThresholdLane(TrackLane):
        title = "Threshold"
        has_menu = True

        def draw(self, painter, box, axis):
            painter.drawText(box, str(self.file.settings.get("threshold", "")))

        def target(self, point, box, axis):
            return PointerTarget("Drag to set the threshold", drag=SetThreshold(self))

        def title_menu(self, parent):
            menu = new_menu(parent)
            add_entry(menu, "Forget the threshold", lambda: self.store({}))
            return menu

        def store(self, settings):
            context.alignment.change(replace(self.file, settings=settings))

    return [ThresholdLane(context, track.file) for track in context.scene.tracks.of_kind(Blinks)]
