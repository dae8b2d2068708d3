// The mouse and the finger on a chart. Both move the cursor, and a mouse's drag zooms.
/* global addElement, nearestPoint, pointAt */
/* exported followPointer */

/** A drag no longer than this is a click. */
const CLICK_SLIP_PX = 3;
/** The cursor goes to a sample this near, also from within a gap. */
const SNAP_PX = 4;

/**
 * @param {uPlot} plot
 * @param {Chart} chart
 * @returns {void}
 */
function followPointer(plot, chart) {
  const { view } = chart;
  const { over } = plot;
  const moveCursor = (/** @type {PointerEvent} */ event) =>
    view.moveCursor(snapped(plot, chart, leftOf(plot, event)));
  over.addEventListener("pointerdown", moveCursor);
  over.addEventListener("pointermove", moveCursor);
  over.addEventListener("pointerleave", (event) => {
    // A finger hides what it points at, so its values stay when it lifts.
    if (event.pointerType === "mouse") {
      view.moveCursor(null);
    }
  });
  over.addEventListener("dblclick", () => view.choose({ zoom: null }));
  zoomByDragging(plot, view);
}

/**
 * @param {uPlot} plot
 * @param {View} view
 * @returns {void}
 */
function zoomByDragging(plot, view) {
  const { over } = plot;
  const selection = addElement(over, "div");
  selection.className = "selection";
  /** @type {number | null} */
  let startPx = null;
  over.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse" && event.button === 0) {
      startPx = leftOf(plot, event);
      over.setPointerCapture(event.pointerId);
    }
  });
  over.addEventListener("pointermove", (event) => {
    if (startPx !== null) {
      const nowPx = leftOf(plot, event);
      selection.style.left = `${Math.min(startPx, nowPx)}px`;
      selection.style.width = `${Math.abs(nowPx - startPx)}px`;
    }
  });
  over.addEventListener("pointerup", (event) => {
    const endPx = leftOf(plot, event);
    if (startPx !== null && Math.abs(endPx - startPx) > CLICK_SLIP_PX) {
      const from = plot.posToVal(Math.min(startPx, endPx), "x");
      const to = plot.posToVal(Math.max(startPx, endPx), "x");
      view.choose({ zoom: view.zoomFor({ from, to }) });
    }
  });
  over.addEventListener("lostpointercapture", () => {
    startPx = null;
    selection.style.width = "0";
  });
}

/**
 * @param {uPlot} plot
 * @param {PointerEvent} event
 * @returns {number} In CSS pixels from the plot's left edge, and within the plot.
 */
function leftOf(plot, event) {
  const { left, width } = plot.over.getBoundingClientRect();
  return Math.min(Math.max(event.clientX - left, 0), width);
}

/**
 * The time of the nearest sample, so that all lines give the same sweep. In a gap, the pointer's.
 * @param {uPlot} plot
 * @param {Chart} chart
 * @param {number} leftPx
 * @returns {number}
 */
function snapped(plot, { view, curves }, leftPx) {
  const time = plot.posToVal(leftPx, "x");
  let best = { time, distancePx: Infinity };
  for (const { points } of view.among(curves)) {
    const nearest = nearestPoint(points, time);
    const distancePx = Math.abs(plot.valToPos(nearest.time, "x") - leftPx);
    const isInReach = distancePx <= SNAP_PX || pointAt(points, time) !== null;
    const isInView = view.span.from <= nearest.time && nearest.time <= view.span.to;
    if (isInReach && isInView && distancePx < best.distancePx) {
      best = { time: nearest.time, distancePx };
    }
  }
  return best.time;
}
