// What all charts share: the reader's choices, what follows from them, and the cursor.
/* global Clock, addressOf, choicesIn, spanOfLines, throttlingOf */
/* exported View */

/** No zoom goes closer. */
const SHORTEST_VIEW_S = 0.005;

class View {
  /**
   * @param {Job[]} jobs
   * @param {Line[]} lines Theirs, at least one.
   * @param {Finding[]} findings
   */
  constructor(jobs, lines, findings) {
    this.jobs = jobs;
    this.lines = lines;
    this.gpus = lines.filter((line) => line.gpuId !== null);
    this.findings = findings;
    this.whole = spanOfLines(lines);
    /** Two jobs have no time of day in common. */
    this.zeroUnix = jobs.length === 1 ? jobs[0].charts.origin_unix : null;

    this.choices = choicesIn("");
    this.span = this.whole;
    this.clock = new Clock("elapsed", 0);
    this.shown = new Set(lines);
    /** @type {Finding | null} */
    this.finding = null;
    /** @type {{ job: Job, throttling: Throttling[] }[]} Of the jobs on show. */
    this.shownJobs = [];
    /** @type {number | null} */
    this.cursor = null;

    /** @type {(() => void)[]} */
    this.onChange = [];
    /** @type {(() => void)[]} */
    this.onCursor = [];
  }

  /**
   * Makes one step in the browser's history.
   * @param {Partial<Choices>} changes
   * @returns {void}
   */
  choose(changes) {
    const address = addressOf({ ...this.choices, ...changes });
    if (address !== addressOf(this.choices)) {
      this.adopt(address);
      location.hash = address;
    }
  }

  /**
   * @param {string} address
   * @returns {void}
   */
  adopt(address) {
    this.choices = choicesIn(address);
    const { zoom, gpus, side, finding, clock } = this.choices;
    this.span = zoom === null ? this.whole : this.fitted(zoom);
    this.clock = new Clock(this.zeroUnix === null ? "elapsed" : clock, this.zeroUnix ?? 0);
    this.finding = this.findings[finding ?? -1] ?? null;

    const jobs = this.jobs.filter((job) => side === null || job.side === null || job.side === side);
    const chosen = new Set(gpus === null ? this.gpus : gpus.map((place) => this.gpus[place]));
    const isShown = (/** @type {Line} */ line) =>
      jobs.includes(line.job) && (line.gpuId === null || chosen.has(line));
    this.shown = new Set(this.lines.filter(isShown));
    this.shownJobs = jobs.map((job) => ({ job, throttling: throttlingOf(this.leadingGpus(job)) }));

    if (this.cursor !== null && (this.cursor < this.span.from || this.cursor > this.span.to)) {
      this.cursor = null;
    }
    for (const listener of [...this.onChange, ...this.onCursor]) {
      listener();
    }
  }

  /**
   * Moved into the job, at the same length if that fits.
   * @param {Span} span
   * @returns {Span}
   */
  fitted(span) {
    const length = Math.max(span.to - span.from, SHORTEST_VIEW_S);
    if (length >= this.whole.to - this.whole.from) {
      return this.whole;
    }
    const from = Math.min(Math.max(span.from, this.whole.from), this.whole.to - length);
    return { from, to: from + length };
  }

  /**
   * @param {Span} span It may reach beyond the job.
   * @returns {Span | null} The choice that shows it.
   */
  zoomFor(span) {
    const fitted = this.fitted(span);
    return fitted === this.whole ? null : fitted;
  }

  /**
   * About the cursor, or else the middle.
   * @param {number} factor By which the view grows.
   * @returns {void}
   */
  scale(factor) {
    const { from, to } = this.span;
    const middle = this.cursor ?? (from + to) / 2;
    const half = ((to - from) * factor) / 2;
    this.choose({ zoom: this.zoomFor({ from: middle - half, to: middle + half }) });
  }

  /**
   * @param {number} share Of the view's length.
   * @returns {void}
   */
  pan(share) {
    const { from, to } = this.span;
    const step = (to - from) * share;
    this.choose({ zoom: this.zoomFor({ from: from + step, to: to + step }) });
  }

  /**
   * @param {number | null} time
   * @returns {void}
   */
  moveCursor(time) {
    this.cursor = time;
    for (const listener of this.onCursor) {
      listener();
    }
  }

  /**
   * The chosen finding's GPU, if it is on show.
   * @returns {Line | null}
   */
  singledOut() {
    const line = this.finding?.line ?? null;
    return line !== null && this.shown.has(line) ? line : null;
  }

  /**
   * Whether it is another GPU than the one that is singled out.
   * @param {Line} line
   * @returns {boolean}
   */
  isFaint(line) {
    const singled = this.singledOut();
    return singled !== null && line !== singled && line.gpuId !== null;
  }

  /**
   * @param {Job} job
   * @returns {Line[]} Those on show that are not faint.
   */
  leadingGpus(job) {
    return this.gpus.filter((gpu) => gpu.job === job && this.shown.has(gpu) && !this.isFaint(gpu));
  }

  /**
   * @param {Curve[]} curves
   * @returns {Curve[]} Those on show.
   */
  among(curves) {
    return curves.filter(({ line }) => this.shown.has(line));
  }
}
