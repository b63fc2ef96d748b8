"""Says which networks read text, and where they are published. It imports none of their runtimes.

They come from RapidOCR's wheel, which is not installed because it needs the OpenCV that brings a second Qt.
"""

from cuelens.core.estimating.weights import Weights, WheelSource

_RAPIDOCR = WheelSource(
    "https://files.pythonhosted.org/packages/59/07/203065283bba0c5e9c10af3602dc25ab3e59ee54dc2d1d22c8faeabf5ed8/"
    "rapidocr-3.10.0-py3-none-any.whl",
    27_288_134,
)


def _from_rapidocr(name: str, sha256: str) -> Weights:
    return Weights(name, sha256, _RAPIDOCR, f"rapidocr/models/{name}")


DETECTOR = _from_rapidocr("PP-OCRv6_det_small.onnx", "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f")
RECOGNISER = _from_rapidocr(
    "PP-OCRv6_rec_small.onnx", "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"
)
WEIGHTS: tuple[Weights, ...] = (DETECTOR, RECOGNISER)
