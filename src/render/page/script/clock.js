// Times as text: since the start, or as the time of day in a zone.
/* exported TICK_STEPS_S, Clock, elapsedText, decimalsFor */

const MINUTE_S = 60;
const HOUR_S = 60 * MINUTE_S;
const DAY_S = 24 * HOUR_S;
/** The end of the year 9999, after which ISO dates change their form. */
const LATEST_UNIX = 253402300799;

/** The distances between ticks that are round on a clock. */
const TICK_STEPS_S = [
  ...[0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_S),
  ...[1, 2, 6, 12].map((hours) => hours * HOUR_S),
  ...[1, 2, 7, 30, 365, 36500].map((days) => days * DAY_S),
];

/**
 * Just enough to tell two times apart.
 * @param {number} step The seconds between them.
 * @returns {number}
 */
function decimalsFor(step) {
  return Math.min(3, Math.max(0, -Math.floor(Math.log10(step))));
}

/**
 * Such as `5.25s`, `4m` or `14h04m52s`, which nobody takes for a time of day.
 * @param {number} time In seconds.
 * @param {number} decimals
 * @returns {string}
 */
function elapsedText(time, decimals) {
  // Rounded before it is split, so that 59.9 s becomes 1m and not 60s.
  const size = Number(Math.abs(time).toFixed(decimals));
  const sign = time < 0 && size > 0 ? "−" : "";
  const hours = Math.floor(size / HOUR_S);
  const minutes = Math.floor(size / MINUTE_S) % 60;
  const seconds = size % MINUTE_S;
  if (size < MINUTE_S) {
    return `${sign}${seconds.toFixed(decimals)}s`;
  }

  let text = hours > 0 ? `${hours}h` : `${minutes}m`;
  if (hours > 0 && (minutes > 0 || seconds > 0)) {
    text += `${String(minutes).padStart(2, "0")}m`;
  }
  if (seconds > 0) {
    text += `${seconds < 10 ? "0" : ""}${seconds.toFixed(decimals)}s`;
  }
  return sign + text;
}

class Clock {
  /**
   * @param {ClockName} name
   * @param {number} zeroUnix When the page's 0 was, in seconds since 1970.
   */
  constructor(name, zeroUnix) {
    this.name = name;
    this.zeroUnix = zeroUnix;
  }

  /**
   * How far its zone is ahead of UTC then, in seconds.
   * @param {number} time
   * @returns {number}
   */
  offsetAt(time) {
    if (this.name !== "local") {
      return 0;
    }
    return -new Date((this.zeroUnix + time) * 1e3).getTimezoneOffset() * MINUTE_S || 0;
  }

  /**
   * Such as `UTC` or `UTC+05:30`.
   * @param {number} time
   * @returns {string}
   */
  zoneAt(time) {
    const offset = this.offsetAt(time);
    if (offset === 0) {
      return "UTC";
    }
    const digits = new Date(Math.abs(offset) * 1e3).toISOString().slice(11, 16);
    return `UTC${offset < 0 ? "−" : "+"}${digits}`;
  }

  /**
   * Such as `2026-01-05 10:00:00.25`.
   * @param {number} time
   * @param {number} decimals
   * @returns {string}
   */
  wallText(time, decimals) {
    const wall = Number((this.zeroUnix + time + this.offsetAt(time)).toFixed(decimals));
    const milliseconds = Math.round(Math.min(Math.max(wall, 0), LATEST_UNIX) * 1e3);
    const length = "2026-01-05 10:00:00".length + (decimals > 0 ? decimals + 1 : 0);
    return new Date(milliseconds).toISOString().slice(0, length).replace("T", " ");
  }

  /**
   * In full.
   * @param {number} time
   * @param {number} decimals
   * @returns {string}
   */
  text(time, decimals) {
    if (this.name === "elapsed") {
      return elapsedText(time, decimals);
    }
    return `${this.wallText(time, decimals)} ${this.zoneAt(time)}`;
  }

  /**
   * The times in `span` that are round on this clock.
   * @param {Span} span
   * @param {number} step
   * @returns {number[]}
   */
  ticks(span, step) {
    const shift = this.name === "elapsed" ? 0 : this.zeroUnix + this.offsetAt(span.from);
    const first = Math.ceil((span.from + shift) / step) * step - shift;
    const length = Math.floor((span.to - first) / step) + 1;
    return Array.from({ length }, (_, number) => first + number * step);
  }

  /**
   * A time of day is its date at midnight.
   * @param {number} time
   * @param {number} step
   * @returns {string}
   */
  tickText(time, step) {
    const decimals = decimalsFor(step);
    if (this.name === "elapsed") {
      return elapsedText(time, decimals);
    }
    const [date, timeOfDay] = this.wallText(time, decimals).split(" ");
    if (timeOfDay === "00:00:00" || step >= DAY_S) {
      return date;
    }
    return step < MINUTE_S ? timeOfDay : timeOfDay.slice(0, "10:00".length);
  }
}
