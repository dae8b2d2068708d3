// The time and the values under the cursor, below a chart's title.
// It has as many cells with a cursor as without, so that the charts do not jump.
/* global addElement, addSwatch, decimalsFor, phasesOf, pointAt */
/* exported cellWidth, updateReadout */

/** With more lines on show, only the lowest and the highest of each side are given. */
const MOST_VALUES = 8;
/** The cursor's time has the decimals to tell this many places in the view apart. */
const TIME_STEPS = 500;
/** An event is named within this share of the view. */
const EVENT_REACH = 0.006;
/** In characters: a swatch, and the longest that each part of a cell gets. */
const ROOM = { swatch: 4, rank: 9, value: 6, range: 23, limit: 12 };

/**
 * @param {Chart} chart
 * @returns {string} A CSS length.
 */
function cellWidth({ view, curves }) {
  let width = ROOM.swatch + Math.max(...curves.map(({ line }) => line.name.length)) + ROOM.value;
  if (view.among(curves).length > MOST_VALUES) {
    width += ROOM.rank;
  }
  if (curves.some(({ line }) => line.packed.lengths_ms.length > 0)) {
    width += ROOM.range;
  }
  if (curves.some(({ limits }) => limits.length > 0)) {
    width += ROOM.limit;
  }
  return `${width}ch`;
}

/**
 * @param {Chart} chart
 * @returns {void}
 */
function updateReadout(chart) {
  const { readout, view } = chart;
  readout.replaceChildren();
  const heading = addElement(readout, "time");
  heading.textContent = view.cursor === null ? "" : moment(chart, view.cursor);
  const curves = view.among(chart.curves);
  if (curves.length <= MOST_VALUES) {
    for (const curve of curves) {
      addValue(addElement(readout, "span"), curve, view.cursor);
    }
    return;
  }
  if (view.cursor !== null) {
    heading.append(absentees(curves, view.cursor));
  }
  const singled = curves.find(({ line }) => line === view.singledOut());
  if (singled !== undefined) {
    addValue(addElement(readout, "span"), singled, view.cursor);
  }
  for (const { job } of view.shownJobs) {
    const ofJob = curves.filter(({ line }) => line.job === job);
    addExtremes(readout, ofJob, view.cursor);
  }
}

/**
 * The time and each side's phase. The top chart adds any event nearby, which can take lines.
 * @param {Chart} chart
 * @param {number} time
 * @returns {string}
 */
function moment({ view, isFirst }, time) {
  const length = view.span.to - view.span.from;
  const parts = [view.clock.text(time, decimalsFor(length / TIME_STEPS))];
  for (const { job } of view.shownJobs) {
    const phase = phasesOf(job).find(({ from, to }) => from <= time && time < to);
    if (phase !== undefined) {
      parts.push(phase.name);
    }
    const event = job.events.find(
      ({ at_s }) => Math.abs(at_s - job.zero_s - time) < length * EVENT_REACH,
    );
    if (isFirst && event !== undefined) {
      parts.push(job.side === null ? event.message : `${job.side}: ${event.message}`);
    }
  }
  return parts.join(" · ");
}

/**
 * The extremes alone would hide a GPU that has stopped.
 * @param {Curve[]} curves
 * @param {number} time
 * @returns {string}
 */
function absentees(curves, time) {
  const absent = curves.filter(({ points }) => pointAt(points, time) === null);
  if (absent.length === 0) {
    return "";
  }
  return ` · none from ${absent.length === 1 ? absent[0].line.name : `${absent.length} lines`}`;
}

/**
 * @param {HTMLElement} cell
 * @param {Curve} curve
 * @param {number | null} time
 * @returns {void}
 */
function addValue(cell, { line, points, limits }, time) {
  addSwatch(cell, line);
  cell.append(line.name);
  if (time === null) {
    return;
  }
  cell.append(": ");
  const point = pointAt(points, time);
  if (point === null) {
    cell.append("none");
    return;
  }
  if (point.lowest < point.highest) {
    cell.append("mean ");
  }
  addElement(cell, "b").textContent = String(point.mean);
  if (point.lowest < point.highest) {
    cell.append(` (${point.lowest} to ${point.highest})`);
  }
  const limit = pointAt(limits, time);
  if (limit !== null) {
    const range = limit.lowest < limit.highest ? ` to ${limit.highest}` : "";
    cell.append(`, limit ${limit.lowest}${range}`);
  }
}

/**
 * @param {HTMLElement} readout
 * @param {Curve[]} curves
 * @param {number | null} time
 * @returns {void}
 */
function addExtremes(readout, curves, time) {
  const read = [];
  for (const curve of curves) {
    const point = time === null ? null : pointAt(curve.points, time);
    if (point !== null) {
      read.push({ curve, point });
    }
  }
  const lowest = read.sort((a, b) => a.point.lowest - b.point.lowest).at(0);
  const highest = read.sort((a, b) => a.point.highest - b.point.highest).at(-1);
  for (const [word, entry] of Object.entries({ Lowest: lowest, Highest: highest })) {
    const cell = addElement(readout, "span");
    cell.append(`${word} `);
    if (entry !== undefined) {
      addValue(cell, entry.curve, time);
    } else if (time !== null) {
      cell.append("none");
    }
  }
}
