"""Makes the picture of a search result: the frame of its moment, or a stick figure for a clip without video."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from cuelens.core.clips.loading import first_view, open_tracks, open_views
from cuelens.core.errors import CueLensError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.media.video import VideoReader
from cuelens.core.search.request import SearchResult
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.skeleton import BONES
from cuelens.viewers.playback.frames import to_image

THUMBNAIL_SIZE = QSize(240, 136)  # twice what is shown, for sharp screens
_BACKGROUND, _FIGURE = QColor("#20242b"), QColor("#d8dde6")
_METRES_SHOWN = 2.3


def blank_thumbnail() -> QImage:
    image = QImage(THUMBNAIL_SIZE, QImage.Format.Format_RGB32)
    image.fill(_BACKGROUND)
    return image


def thumbnail_of(result: SearchResult, recordings: RecordingCache, cancelled: Callable[[], bool]) -> QImage:
    """Returns a result's picture. It is blank if the clip can no longer be read, which opening the clip explains."""
    clip, match, thumbnail = result.clip, result.match, blank_thumbnail()
    view = first_view(clip) if match.view is None else match.view
    try:
        media = open_views(clip, [view], recordings, lambda _: cancelled())
        if (footage := media.pictures.get(view)) and footage.covers(match.time):
            with VideoReader(footage.path, index=footage.index, cache_bytes=0) as reader:
                bounds = THUMBNAIL_SIZE.width(), THUMBNAIL_SIZE.height()
                frame = to_image(reader.bgra(footage.frame_at(match.time), bounds, cancelled))
            frame = frame.scaled(THUMBNAIL_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
            with QPainter(thumbnail) as painter:
                painter.drawImage(thumbnail.rect().center() - frame.rect().center(), frame)
        elif match.person is not None:
            for person in open_tracks(clip, media, with_margin=True).people[match.person : match.person + 1]:
                _draw_figure(thumbnail, person, match.time)
    except CueLensError:
        return blank_thumbnail()
    return thumbnail


def _draw_figure(image: QImage, person: PoseTrack, time: float) -> None:
    """Draws a person from the side on which their body is widest."""
    if (joints := person.at(time)) is None:
        return
    named = [[person.names.index(name) for name in bone[:2]] for bone in BONES if set(bone[:2]) <= set(person.names)]
    bones = joints[np.array(named, np.int64).reshape(-1, 2)]
    bones = bones[np.isfinite(bones).all(axis=(1, 2))]
    if not len(bones):
        return
    bones -= (bones.min(axis=(0, 1)) + bones.max(axis=(0, 1))) / 2
    widest = np.linalg.svd(bones[..., :2].reshape(-1, 2), full_matrices=False)[2][0]
    points = np.stack([bones[..., :2] @ widest, -bones[..., 2]], axis=2) * image.height() / _METRES_SHOWN
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(image.rect().center())
        painter.setPen(QPen(_FIGURE, 4, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawLines([QLineF(*line) for line in points.reshape(-1, 4).tolist()])
