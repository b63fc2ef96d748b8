"""Says which networks face estimation needs, and where they are published. It imports none of their runtimes."""

from cuelens.core.estimating.pose.model_files import FACE as MESH
from cuelens.core.estimating.weights import Weights, from_mediapipe

DETECTOR = from_mediapipe(
    "face_detection",
    "face_detection_full_range_sparse.tflite",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
)
IRIS = from_mediapipe(
    "iris_landmark", "iris_landmark.tflite", "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f"
)
WEIGHTS: tuple[Weights, ...] = (DETECTOR, MESH, IRIS)

__all__ = ["DETECTOR", "IRIS", "MESH", "WEIGHTS"]
