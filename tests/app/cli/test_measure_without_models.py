import json
import subprocess
import sys

WITHOUT_MODELS = """
import sys
sys.modules.update(torch=None, transformers=None, onnxruntime=None, cv2=None)  # as if they were not installed
from cuelens.app.cli import main
sys.exit(main(["measure", sys.argv[1], "--json"]))
"""


def test_without_the_models_extra_measure_does_the_rest_and_says_what_it_left_out(sample):
    done = subprocess.run([sys.executable, "-c", WITHOUT_MODELS, sample], capture_output=True, text=True, check=True)
    first = json.loads(done.stdout.splitlines()[0])
    assert first["clip_length"] > 0
    assert "clip_text" not in first
    assert "Not measured: question topics and text on screen. Local models need the models extra." in done.stderr
