"""Says which networks hand estimation needs, and where they are published. It imports none of their runtimes."""

from cuelens.core.estimating.pose.model_files import WEIGHTS as POSE_WEIGHTS
from cuelens.core.estimating.weights import Weights, from_mediapipe

PALMS = from_mediapipe(
    "palm_detection", "palm_detection_full.tflite", "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54"
)
HAND = from_mediapipe(
    "hand_landmark", "hand_landmark_full.tflite", "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3"
)
WEIGHTS: tuple[Weights, ...] = (PALMS, HAND, *POSE_WEIGHTS)
