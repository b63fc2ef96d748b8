"""Encodes a movie's pictures and sound as an MP4 or a GIF, one frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import GifImagePlugin, Image

from cuelens.core.media.audio import RATE, Samples
from cuelens.core.media.orientation import Picture

AddFrame = Callable[[Picture, Samples], None]  # a picture, and the sound that plays while it shows

_BT709 = 1
_CLEAR = 255  # the palette's last entry, which leaves a pixel as it was
_UNNOTICED = 9  # levels of 255 by which a pixel may be out of date. Repainting a camera's noise triples a GIF
_SCENE_CHANGE = 0.4  # when this share of the pixels changes all are repainted, so that no ghost of the last case stays
_PALETTE_SAMPLES = 10_000
_RESERVED = 55  # entries of the palette that are kept for rare colours


@contextmanager
def mp4(path: Path, size: tuple[int, int], rate: int) -> Iterator[AddFrame]:
    """Yields the function that adds a frame to an MP4.

    The file is H.264 and AAC with the index first, as slide programs and browsers want it.
    """
    file = av.open(f"file:{path}", "w", format="mp4", options={"movflags": "+faststart"})
    try:
        video = file.add_stream("libx264", rate=rate, options={"crf": "19", "preset": "veryfast", "g": str(2 * rate)})
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        sound = file.add_stream("aac", rate=RATE, layout="stereo")
        sound.codec_context.bit_rate = 160_000
        frame_numbers, samples_written, reformatter = count(), 0, VideoReformatter()

        def add(picture: Picture, samples: Samples) -> None:
            nonlocal samples_written
            rgb = av.VideoFrame.from_numpy_buffer(picture, format="rgb24")
            frame = reformatter.reformat(
                rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = next(frame_numbers), Fraction(1, rate)
            block = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout="stereo")
            block.rate, block.pts, block.time_base = RATE, samples_written, Fraction(1, RATE)
            samples_written += len(samples)
            file.mux([*video.encode(frame), *sound.encode(block)])

        yield add
        file.mux([*video.encode(None), *sound.encode(None)])
    except BaseException:
        with suppress(av.FFmpegError):  # it would hide the cause
            file.close()
        raise
    file.close()


@contextmanager
def gif(path: Path, size: tuple[int, int], rate: int) -> Iterator[AddFrame]:
    """Yields the function that adds a frame to a GIF, which loops and has no sound.

    Each frame holds only the pixels that changed, with a palette made for them.
    """
    on_screen = np.full((size[1], size[0], 3), -255, np.int16)

    def add(picture: Picture, _: Samples) -> None:
        distance = np.abs(picture - on_screen)
        changed = (distance[..., 0] > _UNNOTICED) | (distance[..., 1] > _UNNOTICED) | (distance[..., 2] > _UNNOTICED)
        changed |= changed.mean() > _SCENE_CHANGE
        changed[0, 0] |= not changed.any()  # a frame cannot be empty
        numbers, palette = _quantised(picture[changed])
        on_screen[changed] = palette[numbers]
        indexed = np.full(changed.shape, _CLEAR, np.uint8)
        indexed[changed] = numbers
        rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
        patch = Image.fromarray(indexed[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        patch.putpalette(palette.tobytes())
        frame_options = {"duration": 1000 // rate, "transparency": _CLEAR, "disposal": 1, "include_color_table": True}
        file.writelines(GifImagePlugin.getdata(patch, (int(columns[0]), int(rows[0])), **frame_options))

    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])
        yield add
        file.write(b";")


def _quantised(colours: Picture) -> tuple[Picture, Picture]:
    """Returns each colour's number in a palette of 256, and the palette. Its last entry is left free."""
    from scipy.spatial import KDTree  # slow to import. Pillow's own mapping rounds to six bits, which bands walls

    packed = colours.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
    _, first, back = np.unique(packed, return_index=True, return_inverse=True)
    distinct = colours[first]
    # Distinct colours count as much as pixels, or a wide background would take most entries.
    entries = _palette([distinct, colours], _CLEAR - _RESERVED)
    error, nearest = KDTree(entries).query(distinct)
    # The rest go to what is small but unlike anything else, such as a verdict's mark.
    if (is_off := error > 2 * _UNNOTICED).any():
        entries = np.concatenate([entries, _palette([colours[is_off[back]]], _RESERVED, Image.Quantize.MAXCOVERAGE)])
        nearest[is_off] = KDTree(entries).query(distinct[is_off])[1]
    return nearest.astype(np.uint8)[back], np.pad(entries, ((0, 256 - len(entries)), (0, 0)))


def _palette(groups: list[Picture], most: int, method: Image.Quantize = Image.Quantize.MEDIANCUT) -> Picture:
    sample = np.concatenate([colours[:: len(colours) // _PALETTE_SAMPLES + 1] for colours in groups])
    chosen = Image.fromarray(sample[None]).quantize(most, method).getpalette() or []
    return np.array(chosen, np.uint8).reshape(-1, 3)[:most]
