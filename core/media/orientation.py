"""Turns a decoded frame into the picture that a player would show: upright, unmirrored and with square pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .lazy_av import av

if TYPE_CHECKING:
    from av.video.reformatter import VideoReformatter
    from av.video.stream import VideoStream

Picture = NDArray[np.uint8]
Pixels = NDArray[np.float64]
_OVERHANG = 1.1  # a detector's box may stick out of the picture


@dataclass(frozen=True)
class Orientation:
    """How one video's stored frames must be turned, flipped and stretched to be shown."""

    size: tuple[int, int]  # width and height as shown
    stored: tuple[int, int]  # as decoded: not yet turned, and with pixels that may not be square
    transposed: bool
    flip_x: bool
    flip_y: bool

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: VideoStream) -> Orientation:
        """Reads the orientation from a video's first frame and its stream."""
        aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        width, height = max(1, round(frame.width * aspect)), frame.height
        # The display matrix takes (x, y) to (ax + cy, bx + dy). It may mirror as well as turn.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls((height, width), (frame.width, frame.height), True, c < 0, b < 0)
        return cls((width, height), (frame.width, frame.height), False, a < 0, d < 0)

    def fitted(self, bounds: tuple[int, int] | None) -> tuple[int, int]:
        """Returns the largest size that fits within `bounds`, but never more than the video's own."""
        width, height = self.size
        scale = 1.0 if bounds is None else min(1.0, bounds[0] / width, bounds[1] / height)
        return max(1, round(width * scale)), max(1, round(height * scale))

    def fits_only_unrotated(self, reach: tuple[float, float]) -> bool:
        """Returns whether pixel positions up to `reach` fit the stored frame but not the upright one.

        That shows that a detector saw the frames unrotated. Detectors read video with OpenCV, which turns it upright in
        most versions, but not in all.
        """
        width, height = (side * _OVERHANG for side in self.stored)
        fits_upright, fits_stored = reach[0] <= height and reach[1] <= width, reach[0] <= width and reach[1] <= height
        return self.transposed and fits_stored and not fits_upright

    def place(self, x: Pixels, y: Pixels, unturned: bool = False) -> tuple[Pixels, Pixels]:
        """Converts pixel positions into positions on the picture as shown, from 0 to 1 each way."""
        width, height = self.stored
        if not unturned:
            return (x / height, y / width) if self.transposed else (x / width, y / height)
        across, down = (y / height, x / width) if self.transposed else (x / width, y / height)
        return 1 - across if self.flip_x else across, 1 - down if self.flip_y else down

    def picture(
        self, frame: av.VideoFrame, bounds: tuple[int, int] | None, reformatter: VideoReformatter, form: str = "rgb24"
    ) -> Picture:
        """Returns a frame as an upright array within `bounds`, in the pixel format `form`."""
        width, height = self.fitted(bounds)
        if self.transposed:
            width, height = height, width
        scaled = reformatter.reformat(frame, width, height, form, interpolation="BILINEAR", threads=1)
        pixels = scaled.to_ndarray()
        if self.transposed:
            pixels = pixels.transpose(1, 0, 2)
        return np.array(pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1], np.uint8, order="C")
