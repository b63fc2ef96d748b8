"""Measures how often speakers are counted and tied to their faces rightly, in conversations made of GRID's talkers."""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from composites import FRAME_RATE, composites_of, outcome_of

from cuelens.core.estimating.faces import model_files as face_files
from cuelens.core.estimating.speech import model_files
from cuelens.core.estimating.speech.engine import SpeechEngine
from cuelens.core.estimating.weights import fetch

TUNED_ON = ("bbaf2n", "brbk7n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with one clip of each talker, as .mpg")
    parser.add_argument("--mixed", action="store_true", help="pair the held-out talkers with those tuned on instead")
    parser.add_argument("--weights", type=Path, help="a folder of weights")
    arguments = parser.parse_args()
    engine = SpeechEngine(fetch([*model_files.WEIGHTS, *face_files.WEIGHTS], arguments.weights), None, "cpu")
    outcomes, played, taken = defaultdict[str, Counter[str]](Counter), 0.0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        for number, composite in enumerate(composites_of(sorted(arguments.folder.glob("*.mpg")))):
            is_tuned_on = {shot.talker.stem in TUNED_ON for shot in composite.shots}
            if is_tuned_on != ({True, False} if arguments.mixed else {False}):
                continue
            video, started = composite.write(Path(folder, f"{number}.mkv")), time.perf_counter()
            work = engine.listen(video)
            for _ in work.steps():
                pass
            work.close()
            played, taken = played + composite.frames / FRAME_RATE, taken + time.perf_counter() - started
            outcome = outcome_of(composite, work.found())
            is_in_doubt = any(turn.notes.alternative is not None for turn in work.found())
            outcomes[composite.kind][f"{outcome}, in doubt" if is_in_doubt else outcome] += 1
            if outcome != "right":
                print(f"{outcome}: {composite.kind}, {[shot.talker.stem for shot in composite.shots]}", flush=True)
    for kind, counts in [*outcomes.items(), ("All", sum(outcomes.values(), Counter()))]:
        print(f"{kind}: {'; '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}")
    print(f"{played:.0f} s of video took {taken:.0f} s")


if __name__ == "__main__":
    main()
