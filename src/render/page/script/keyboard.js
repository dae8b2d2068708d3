// The keys of a chart that has the focus. All others keep their usual meaning.
/* global pointAfter, pointAt, pointBefore */
/* exported followKeys */

/** With Shift, the cursor moves by this share of the view. */
const LONG_STEP = 0.1;

/**
 * @param {Chart} chart
 * @returns {void}
 */
function followKeys(chart) {
  chart.figure.addEventListener("keydown", (event) => {
    if (!event.altKey && !event.ctrlKey && !event.metaKey && takeKey(chart, event)) {
      event.preventDefault();
    }
  });
}

/**
 * @param {Chart} chart
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key is one of ours.
 */
function takeKey(chart, { key, shiftKey }) {
  const { view } = chart;
  const { from, to } = view.span;
  const leap = shiftKey ? (to - from) * LONG_STEP : 0;
  // So that a sample at the very edge is met.
  const outside = (to - from) * 1e-6 + 1e-3;
  switch (key) {
    case "ArrowRight":
      stepCursor(chart, view.cursor === null ? from - outside : view.cursor + leap, pointAfter);
      return true;
    case "ArrowLeft":
      stepCursor(chart, view.cursor === null ? to + outside : view.cursor - leap, pointBefore);
      return true;
    case "Home":
      stepCursor(chart, from - outside, pointAfter);
      return true;
    case "End":
      stepCursor(chart, to + outside, pointBefore);
      return true;
    case "+":
    case "=":
      view.scale(1 / 2);
      return true;
    case "-":
      view.scale(2);
      return true;
    case "Escape":
      view.moveCursor(null);
      return true;
    default:
      return false;
  }
}

/**
 * To the next sweep in one direction. The view follows.
 * @param {Chart} chart
 * @param {number} start
 * @param {(points: Point[], time: number) => Point | undefined} next
 * @returns {void}
 */
function stepCursor({ view, curves }, start, next) {
  const times = [];
  for (const { points } of view.among(curves)) {
    let point = next(points, start);
    // The readout has just given this one, since it is of the same sweep.
    if (point !== undefined && start === view.cursor && point === pointAt(points, start)) {
      point = next(points, point.time);
    }
    if (point !== undefined) {
      times.push(point.time);
    }
  }
  if (times.length === 0) {
    return;
  }
  const time = next === pointAfter ? Math.min(...times) : Math.max(...times);
  const { from, to } = view.span;
  if (time < from || time > to) {
    view.pan((time - (from + to) / 2) / (to - from));
  }
  view.moveCursor(time);
}
