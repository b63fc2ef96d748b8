"""Says which networks pose estimation needs, and where they are published. It imports none of their runtimes."""

from cuelens.core.estimating.weights import Weights, WheelSource

DETECTOR = "facebook/detr-resnet-50"

_MEDIAPIPE = WheelSource(
    "https://files.pythonhosted.org/packages/2f/ee/2e9e730dc4d98c8a9541b57bad173bebddf0e4c78f179acc100248c58066/"
    "mediapipe-0.10.14-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    35_664_771,
)


def _from_mediapipe(module: str, name: str, sha256: str) -> Weights:
    return Weights(name, sha256, _MEDIAPIPE, f"mediapipe/modules/{module}/{name}")


BODY = _from_mediapipe(
    "pose_landmark", "pose_landmark_full.tflite", "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
)
HEADS = _from_mediapipe(
    "pose_detection", "pose_detection.tflite", "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
)
FACE = _from_mediapipe(
    "face_landmark", "face_landmark.tflite", "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814"
)
WEIGHTS: tuple[Weights, ...] = (BODY, HEADS, FACE)
