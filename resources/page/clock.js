/** Keeps the clip time of the case that is shown. It follows the video if there is one, and else the system's clock. */
class Clock {
  time = 0;
  from = 0;
  to = 0;
  playing = false;
  loops = false;
  view = null; // the one in the video element, once that can be played
  #until = null; // where to stop, while one span is played
  #speed = 1;
  #ticked = 0;
  #request = 0;

  constructor(video, moved) {
    this.video = video;
    this.moved = moved;
    // A hidden tab gets no animation frames, and must still stop where its case ends.
    video.addEventListener("timeupdate", () => this.#advance());
    video.addEventListener("pause", () => this.playing && this.view && video.paused && !video.ended && this.pause());
  }

  set speed(speed) {
    this.#speed = this.video.defaultPlaybackRate = this.video.playbackRate = speed;
  }

  get #last() {
    return Math.max(this.from, this.to - 0.001);
  }

  follow(view) {
    this.view = view;
    this.seek(this.time);
    if (this.playing) this.#start();
  }

  seek(time) {
    this.#until = null;
    this.time = clamp(time, this.from, this.#last);
    this.#ticked = performance.now();
    if (this.view) this.video.currentTime = this.#insideFrame() - this.view.origin;
    this.moved();
  }

  play() {
    if (this.time >= this.#last - 0.05) this.seek(this.from);
    this.playing = true;
    this.#start();
  }

  playSpan(start, end) {
    this.seek(start);
    [this.#until, this.playing] = [Math.min(end, this.#last), true];
    this.#start();
  }

  pause() {
    this.playing = false;
    cancelAnimationFrame(this.#request);
    this.video.pause();
    // A browser stops on any picture near its time. Seeking makes it the one that the page names.
    this.seek(this.time);
  }

  step(way) {
    this.pause();
    const times = this.view?.times ?? [];
    if (!times.length) return this.seek(this.time + way / 30);
    const time = times[indexAt(times, this.time) + way];
    if (time < this.to || way < 0) this.seek(time ?? this.from);
  }

  #start() {
    this.#ticked = performance.now();
    if (this.view) this.video.play().catch((error) => error.name === "NotAllowedError" && this.pause());
    const tick = () => {
      this.#request = requestAnimationFrame(tick);
      this.#advance();
    };
    cancelAnimationFrame(this.#request);
    tick();
  }

  #advance() {
    if (!this.playing) return;
    const now = performance.now();
    if (this.view) this.time = Math.max(this.video.currentTime + this.view.origin, this.from);
    else if (!this.video.getAttribute("src")) this.time += ((now - this.#ticked) / 1000) * this.#speed;
    this.#ticked = now;
    if (this.#until !== null && (this.time >= this.#until || (this.view && this.video.ended))) {
      this.time = this.#until;
      return this.pause();
    }
    if (this.time < this.#last && !(this.view && this.video.ended)) return this.moved();
    this.time = this.#last;
    if (this.loops && this.from < this.#last) {
      this.seek(this.from);
      if (this.view && this.video.paused) this.#start();
    } else this.pause();
  }

  /** Clear of the frame's edges, where a browser's rounding would show its neighbour. */
  #insideFrame() {
    const { times } = this.view;
    if (!times.length) return this.time;
    const at = indexAt(times, this.time);
    const [start, end] = [times[at], times[at + 1] ?? Infinity];
    const margin = Math.min(0.002, (end - start) / 2);
    return clamp(this.time, start + margin, end - margin);
  }
}
