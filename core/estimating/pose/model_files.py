"""Says which networks pose estimation needs, and where they are published. It imports none of their runtimes."""

from cuelens.core.estimating.weights import Weights, from_mediapipe

DETECTOR = "facebook/detr-resnet-50"

BODY = from_mediapipe(
    "pose_landmark", "pose_landmark_full.tflite", "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
)
HEADS = from_mediapipe(
    "pose_detection", "pose_detection.tflite", "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
)
FACE = from_mediapipe(
    "face_landmark", "face_landmark.tflite", "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814"
)
WEIGHTS: tuple[Weights, ...] = (BODY, HEADS, FACE)
