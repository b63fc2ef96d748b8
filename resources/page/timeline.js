// Runs the timeline of an exported page.

function timeWords(seconds, decimals = 2) {
  const rounded = Number(Math.max(seconds, 0).toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${hours ? `${hours}:` : ""}${String(minutes).padStart(2, "0")}:${rest}`;
}

const made = (tag, className, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });

/** One case's lanes. Their words are in the HTML; this places them, and reads the captions from them. */
class Timeline {
  /** `go` is `Player.go`. */
  constructor(stage, go) {
    this.from = Number(stage.dataset.from);
    this.to = Number(stage.dataset.to);
    this.element = stage.querySelector(".timeline");
    this.over = stage.querySelector(".over");
    this.playhead = stage.querySelector(".playhead");
    this.people = [...stage.querySelectorAll(".lane.person")];
    this.runs = [...stage.querySelectorAll(".ticks")].map((ticks) => this.#tick(ticks));
    for (const bar of stage.querySelectorAll(".bar")) {
      const [start, end] = [bar.dataset.start, bar.dataset.end].map((time) => this.#share(Number(time)));
      Object.assign(bar.style, { left: `${start}%`, width: `${end - start}%` });
    }
    this.turns = [...stage.querySelectorAll(".turn")].map((bar) => ({
      start: Number(bar.dataset.start),
      end: Number(bar.dataset.end),
      speaker: bar.closest(".nameless") ? "" : bar.closest(".lane").querySelector(".name").textContent,
      text: bar.textContent,
    }));
    this.turns.sort((a, b) => a.start - b.start);
    new ResizeObserver(() => this.#rule()).observe(this.over);
    this.#listen(go);
  }

  point(time) {
    this.playhead.style.left = `${this.#share(time)}%`;
  }

  /** With no picture to look at, who speaks is worth showing even without their words. */
  caption(time, hasPicture) {
    const turns = this.turns.filter((turn) => turn.start <= time + 1e-5 && time + 1e-5 < turn.end);
    const lines = turns
      .filter((turn) => turn.text)
      .map(({ speaker, text }) => (speaker ? `${speaker}: ${text}` : text));
    const names = [...new Set(turns.map((turn) => turn.speaker).filter(Boolean))];
    return lines.slice(-3).join("\n") || (names.length && !hasPicture ? `Speaking: ${names.join(", ")}` : "");
  }

  /** Which of the runs whose frames are known saw this one. */
  seenBy(view, frame) {
    const names = (runs) => runs.map((run) => run.name).join(", ");
    const seeing = this.runs.filter((run) => run.view === view && run.frames.has(frame));
    if (seeing.length) return `seen by ${names(seeing)}`;
    return this.runs.length ? `not seen by ${names(this.runs)}` : "";
  }

  #share(time) {
    return 100 * clamp((time - this.from) / (this.to - this.from), 0, 1);
  }

  /** Draws the frames that one run saw, and returns them with the run's name. */
  #tick(ticks) {
    const seen = JSON.parse(ticks.dataset.frames);
    for (const [time, frame] of seen) {
      const tick = ticks.appendChild(made("span", "frame"));
      Object.assign(tick.dataset, { start: time, view: ticks.dataset.view });
      tick.title = `Frame ${frame}, at ${timeWords(time)}`;
      tick.style.left = `${this.#share(time)}%`;
    }
    const lane = ticks.closest(".lane");
    const name = lane.querySelector(".name").textContent + (lane.matches(".reconstructed") ? " (reconstructed)" : "");
    return { name, view: Number(ticks.dataset.view), frames: new Set(seen.map(([, frame]) => frame)) };
  }

  #rule() {
    if (!this.over.clientWidth) return;
    const least = ((this.to - this.from) * 72) / this.over.clientWidth;
    const step = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].find((step) => step >= least) ?? 7200;
    const labels = [];
    for (let time = Math.ceil(this.from / step) * step; time < this.to - 0.7 * least; time += step) {
      labels.push(made("span", "second", timeWords(time, step < 1 ? 1 : 0)));
      labels.at(-1).style.left = `${this.#share(time)}%`;
    }
    this.element.querySelector(".ruler .track").replaceChildren(...labels);
  }

  #listen(go) {
    const timeAt = (event) => {
      const { left, width } = this.over.getBoundingClientRect();
      return this.from + ((event.clientX - left) / width) * (this.to - this.from);
    };
    this.element.addEventListener("pointerdown", (event) => {
      const mark = event.target.closest(".frame, .moment");
      if (event.button || !event.target.closest(".track") || event.target.closest(".answer")) return;
      if (mark) return go(Number(mark.dataset.start), { stop: true, view: mark.dataset.view });
      this.element.setPointerCapture(event.pointerId);
      go(timeAt(event));
    });
    for (const bar of this.element.querySelectorAll(".answer")) {
      bar.addEventListener("click", () => go(Number(bar.dataset.start), { until: Number(bar.dataset.end) }));
    }
    this.element.addEventListener("pointermove", (event) => {
      if (this.element.hasPointerCapture(event.pointerId)) go(timeAt(event));
    });
  }
}
