"""One pass through a range of frames, which finds people and follows them."""

from collections.abc import Callable, Iterator
from itertools import combinations

from ...errors import FileError
from ...media.orientation import Picture
from ...media.video import VideoReader
from ...tracks.pose import Points
from . import scenery, seeding
from .appearance import look_of
from .blaze import Blaze, Head
from .body import Body
from .crop import Crop, Detection
from .following import Follower
from .stint import Findings, Stint
from .watch import Watch

AT_ONCE = 8  # people
_BOUNDS = (1280, 1280)
_MOST_TRIED = 12  # boxes from one detection


class Sweep:
    def __init__(
        self,
        reader: VideoReader,
        blaze: Blaze,
        detect: Callable[[Picture], list[Detection]],
        findings: Findings,
        read_lips: bool,
    ) -> None:
        self._reader, self._blaze, self._detect = reader, blaze, detect
        self._findings, self._read_lips = findings, read_lips
        self._watch = Watch()
        self._followers: list[Follower] = []
        self._shot_start = 0

    def through(self, numbers: range, pause_after: int) -> Iterator[int]:
        """Gives the number of frames done after each short step. Nothing is left pending at frame `pause_after`."""
        self._shot_start = numbers.start
        shots, shown = scenery.Shots(), None
        for done, number in enumerate(numbers):
            if (picture := self._picture(number)) is not None:
                small = scenery.thumbnail(picture)
                if shots.is_cut(small) and shown:
                    yield from (done for _ in self._work_on(*shown, at_the_end=True))
                    self._findings.cuts.add(number)
                    self._followers, self._watch, self._shot_start = [], Watch(), number
                self._findings.steady[number], self._findings.scenes[number] = shots.is_steady, scenery.scene_of(small)
                shown = number, picture, small
            at_the_end = number in (pause_after, numbers[-1])
            if shown and (picture is not None or at_the_end):
                yield from (done for _ in self._work_on(*shown, at_the_end))
            yield done + 1

    @property
    def _bodies(self) -> list[Body]:
        return [follower.body for follower in self._followers if follower.in_sight]

    def _picture(self, number: int) -> Picture | None:
        try:
            return self._reader.frame(number, _BOUNDS)
        except FileError:
            return None

    def _work_on(self, number: int, picture: Picture, small: Points, at_the_end: bool) -> Iterator[None]:
        time, watch = self._reader.time_of(number), self._watch
        self._follow(number, picture, at_the_end)
        if scenery.is_blank(small):
            return
        if watch.wants_glance(time):
            watch.glanced(time, self._heads(picture), self._bodies)
        if not watch.wants_detection(time, small, self._bodies, at_the_end):
            return
        self._follow(number, picture, everyone=True)
        detections, heads = self._detect(picture), self._heads(picture)
        yield
        self._drop_ghosts(number, detections, heads)
        new = []
        for body in self._newcomers(picture, detections, heads):
            if body:
                new.append(self._begin(number, picture, body))
            yield
        watch.detected(time, small, heads, self._bodies, bool(new))
        for stint in new:
            yield from self._trace_back(stint)

    def _heads(self, picture: Picture) -> list[Head]:
        height, width = picture.shape[:2]
        return self._blaze.heads(picture, Crop(width / 2, height / 2, max(width, height)))

    def _follow(self, number: int, picture: Picture, everyone: bool) -> None:
        time, bodies = self._reader.time_of(number), self._bodies
        due = [follower for follower in self._followers if follower.is_due(time, everyone)]
        resting = [follower.body for follower in self._followers if follower.in_sight and follower not in due]
        sought = {one: one.seek(picture, time, [body for body in bodies if body is not one.body]) for one in due}
        samples = {
            follower: sample
            for follower, sample in sought.items()
            if sample and not any(sample.body.coincides(body) for body in resting)
        }
        # When one person passes behind another, both followers end on the one in front.
        for (one, its), (other, theirs) in combinations(list(samples.items()), 2):
            if its.body.coincides(theirs.body):
                samples.pop(one if its.surprise > theirs.surprise else other, None)
        for follower, sample in samples.items():
            follower.take(number, sample)
            if self._read_lips:
                follower.read_lips(number, picture)
        if any(follower.is_lost for follower in due):
            self._followers = [follower for follower in self._followers if not follower.is_lost]
            self._watch.lost_someone()

    def _drop_ghosts(self, number: int, detections: list[Detection], heads: list[Head]) -> None:
        """A follower can stay on the furniture after its person has left."""
        for follower in [follower for follower in self._followers if follower.in_sight]:
            if seeding.is_supported(follower.body, detections, heads):
                follower.doubted_since = None
            elif follower.doubted_since is None:
                follower.doubted_since = number
            else:
                follower.stint.end_at(follower.doubted_since)
                self._followers.remove(follower)

    def _newcomers(self, picture: Picture, detections: list[Detection], heads: list[Head]) -> Iterator[Body | None]:
        for found in seeding.unclaimed(detections, self._bodies)[:_MOST_TRIED]:
            if len(self._bodies) < AT_ONCE:
                others = [other.box for other in detections if other is not found]
                yield seeding.body_in(self._blaze, picture, found, others, self._bodies)
        for head in heads:
            if len(self._bodies) < AT_ONCE:
                yield seeding.body_under(self._blaze, picture, head, self._bodies)

    def _begin(self, number: int, picture: Picture, body: Body) -> Stint:
        stint = Stint(number, number)
        stint.add(number, body, look_of(picture, body))
        self._findings.stints.append(stint)
        self._followers.append(Follower(self._blaze, stint, number, self._reader.time_of(number)))
        return stint

    def _trace_back(self, stint: Stint) -> Iterator[None]:
        """To where the person came in, or to where someone already followed has their place."""
        follower = Follower(self._blaze, stint, stint.first, self._reader.time_of(stint.first))
        rivals = [other for other in self._findings.stints if other is not stint and other.last >= self._shot_start]
        for number in range(stint.first - 1, self._shot_start - 1, -1):
            time = self._reader.time_of(number)
            if not follower.is_due(time, number == self._shot_start) or (picture := self._picture(number)) is None:
                continue
            others = [body for rival in rivals if (body := rival.near(number))]
            sample = follower.seek(picture, time, [body for body in others if not body.coincides(follower.body)])
            if sample and not any(sample.body.coincides(body) for body in others):
                follower.take(number, sample)
                if self._read_lips:
                    follower.read_lips(number, picture)
            elif follower.is_lost:
                return
            yield
