// Draws a chart's curves. Each has its own times, and a band where it is thinned.
/* global colourOf, pointsIn, themeValue */
/* exported drawCurves */

const STROKE = { thinPx: 1, usualPx: 1.5, singledOutPx: 2.5 };
/** Beyond either of these, strokes are thin. */
const CROWDED = { points: 1500, curves: 24 };
const LIMIT_DASH_PX = [6, 5];
const SIDE_A_DASH_PX = [2, 3];
/** Of a point without neighbours, which no stroke would show. */
const DOT_RADIUS_PX = 2;
const OPACITY = { band: 0.22, faint: 0.22 };

/**
 * @param {uPlot} plot
 * @param {Chart} chart
 * @returns {void}
 */
function drawCurves(plot, chart) {
  const { view } = chart;
  const curves = view.among(chart.curves);
  // The one that is singled out lies on top.
  curves.sort((a, b) => Number(view.isFaint(b.line)) - Number(view.isFaint(a.line)));
  const { left, top, width, height } = plot.bbox;
  plot.ctx.save();
  plot.ctx.beginPath();
  plot.ctx.rect(left, top, width, height);
  plot.ctx.clip();
  plot.ctx.lineJoin = "round";
  for (const curve of curves) {
    drawLimit(plot, view, curve);
  }
  for (const curve of curves) {
    drawReadings(plot, view, curve, curves.length > CROWDED.curves);
  }
  plot.ctx.restore();
}

/**
 * @param {uPlot} plot
 * @param {View} view
 * @param {Curve} curve
 * @returns {void}
 */
function drawLimit(plot, view, { line, limits }) {
  // In a comparison, a limit's colour says whose it is.
  const colour = line.job.side === null ? themeValue("--faint") : colourOf(line);
  plot.ctx.globalAlpha = view.isFaint(line) ? OPACITY.faint : 1;
  setPen(plot, colour, STROKE.thinPx, LIMIT_DASH_PX);
  for (const stretch of unbroken(pointsIn(limits, view.span))) {
    drawMeans(plot, stretch);
  }
}

/**
 * @param {uPlot} plot
 * @param {View} view
 * @param {Curve} curve
 * @param {boolean} isAmongMany
 * @returns {void}
 */
function drawReadings(plot, view, { line, points }, isAmongMany) {
  const inView = pointsIn(points, view.span);
  const opacity = view.isFaint(line) ? OPACITY.faint : 1;
  let widthPx = isAmongMany || inView.length > CROWDED.points ? STROKE.thinPx : STROKE.usualPx;
  if (line === view.singledOut()) {
    widthPx = STROKE.singledOutPx;
  }
  setPen(plot, colourOf(line), widthPx, line.job.side === "A" ? SIDE_A_DASH_PX : []);
  for (const stretch of unbroken(inView)) {
    plot.ctx.globalAlpha = opacity * OPACITY.band;
    drawBand(plot, stretch);
    plot.ctx.globalAlpha = opacity;
    drawMeans(plot, stretch);
  }
}

/**
 * @param {Point[]} points
 * @returns {Point[][]} Cut at each gap.
 */
function unbroken(points) {
  /** @type {Point[][]} */
  const stretches = [];
  for (const point of points) {
    if (!point.joinsLast || stretches.length === 0) {
      stretches.push([]);
    }
    stretches[stretches.length - 1].push(point);
  }
  return stretches;
}

/**
 * Each bucket's extremes hold from its first sample to its last.
 * @param {uPlot} plot
 * @param {Point[]} points
 * @returns {void}
 */
function drawBand(plot, points) {
  if (points.every((point) => point.lowest === point.highest)) {
    return;
  }
  plot.ctx.beginPath();
  for (const { from, to, highest } of points) {
    plot.ctx.lineTo(...onCanvas(plot, from, highest));
    plot.ctx.lineTo(...onCanvas(plot, to, highest));
  }
  for (const { from, to, lowest } of [...points].reverse()) {
    plot.ctx.lineTo(...onCanvas(plot, to, lowest));
    plot.ctx.lineTo(...onCanvas(plot, from, lowest));
  }
  plot.ctx.fill();
  // A peak that is narrower than a pixel must show too.
  plot.ctx.stroke();
}

/**
 * @param {uPlot} plot
 * @param {Point[]} points At least one.
 * @returns {void}
 */
function drawMeans(plot, points) {
  const [x, y] = onCanvas(plot, points[0].from, points[0].mean);
  const last = points[points.length - 1];
  const [lastX, lastY] = onCanvas(plot, last.to, last.mean);
  const radius = DOT_RADIUS_PX * uPlot.pxRatio;
  if (lastX - x < radius) {
    plot.ctx.beginPath();
    plot.ctx.arc(x, y, radius, 0, 2 * Math.PI);
    plot.ctx.fill();
  }
  plot.ctx.beginPath();
  plot.ctx.moveTo(x, y);
  for (const { time, mean } of points) {
    plot.ctx.lineTo(...onCanvas(plot, time, mean));
  }
  plot.ctx.lineTo(lastX, lastY);
  plot.ctx.stroke();
}

/**
 * @param {uPlot} plot
 * @param {number} time
 * @param {number} value
 * @returns {[x: number, y: number]}
 */
function onCanvas(plot, time, value) {
  return [plot.valToPos(time, "x", true), plot.valToPos(value, "y", true)];
}

/**
 * @param {uPlot} plot
 * @param {string} colour
 * @param {number} widthPx
 * @param {number[]} dashPx
 * @returns {void}
 */
function setPen(plot, colour, widthPx, dashPx) {
  plot.ctx.strokeStyle = colour;
  plot.ctx.fillStyle = colour;
  plot.ctx.lineWidth = widthPx * uPlot.pxRatio;
  plot.ctx.setLineDash(dashPx.map((length) => length * uPlot.pxRatio));
}
