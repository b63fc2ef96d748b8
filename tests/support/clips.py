"""Clips whose pictures carry their own frame number, and whose beeps carry theirs in their pitch."""

from fractions import Fraction

import av
import numpy as np

BITS = 10
BEEP_EVERY = 0.4
OPTIONS = {
    "libx264": {"x264-params": "keyint=24:bframes=3:b-adapt=0:scenecut=0"},
    "libx265": {"x265-params": "keyint=12:bframes=4:b-adapt=0:scenecut=0:log-level=none"},
    "libvpx-vp9": {"g": "24", "cpu-used": "5", "crf": "20"},
    "libvpx": {"g": "24", "auto-alt-ref": "1", "lag-in-frames": "16"},
    "libsvtav1": {"g": "24", "preset": "11"},
    "mpeg4": {"g": "12", "bf": "2"},
    "mpeg2video": {"g": "12", "bf": "2"},
}


def numbered(number, width=160, height=96):
    """Bars for the bits above; below, red on the left and blue on the right."""
    picture = np.zeros((height, width, 3), np.uint8)
    for bit in range(BITS):
        picture[: height // 2, bit * width // BITS : (bit + 1) * width // BITS] = 255 * (number >> bit & 1)
    picture[height // 2 :, : width // 2] = (200, 30, 30)
    picture[height // 2 :, width // 2 :] = (30, 30, 200)
    return picture


def number_on(picture):
    height, width, _ = picture.shape
    return sum(int(picture[height // 4, int((bit + 0.5) * width / BITS), 1] > 128) << bit for bit in range(BITS))


def pixels(image):
    image = image.convertToFormat(image.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].copy()


def beep_pitch(number):
    return 600 + 100 * number


def beeps(seconds, rate=48_000):
    """Beep n lasts 80 ms from n * BEEP_EVERY."""
    time = np.arange(round(seconds * rate)) / rate
    number, within = np.divmod(time, BEEP_EVERY)
    return np.where(within < 0.08, 0.5 * np.sin(2 * np.pi * beep_pitch(number) * within), 0).astype(np.float32)


def pitch_of(samples, rate=48_000):
    return np.abs(np.fft.rfft(samples * np.hanning(len(samples)), rate)).argmax()


def write_clip(
    path, count=120, codec="libx264", *, rate=30, times=None, form="yuv420p", size=(160, 96), options=None,
    sound=None, sound_codec="aac", sound_start=0.0, prepare=None, muxer=None,
):  # fmt: skip
    """`times` are each frame's, in seconds; without them the rate is constant."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, 3000) if times is not None else 1 / Fraction(rate)
    with av.open(path, "w", options=muxer or {}) as file:
        video = file.add_stream(codec, rate=rate, options=options or OPTIONS[codec])
        context = video.codec_context
        context.width, context.height, context.pix_fmt, context.time_base = *size, form, tick
        if prepare:
            prepare(video)
        if sound is not None:
            audio = file.add_stream(sound_codec, rate=48_000, layout="mono")
            frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
            frame.rate, frame.pts, frame.time_base = 48_000, round(sound_start * 48_000), Fraction(1, 48_000)
            file.mux([*audio.encode(frame), *audio.encode(None)])
        for number in range(count if times is None else len(times)):
            frame = av.VideoFrame.from_ndarray(numbered(number, *size))
            frame.pts, frame.time_base = number if times is None else round(times[number] / tick), tick
            file.mux(video.encode(frame))
        file.mux(video.encode(None))
    return path


def copy_packets(source, target, first, shift=0):
    """Cuts without re-encoding: keeps the packets from number `first` on, `shift` seconds earlier."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in [packet for packet in old.demux(video=0) if packet.size][first:]:
            ticks = round(shift / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - ticks, packet.dts - ticks, stream
            new.mux(packet)
    return target


def decode_all(path):
    with av.open(path) as file:
        return [number_on(frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)]
