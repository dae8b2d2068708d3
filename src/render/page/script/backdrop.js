// What lies behind a chart's curves: phases, throttling, events and the chosen finding.
// Constants are in CSS pixels. The canvas counts the device's, `uPlot.pxRatio` to each of those.
/* global CHART_FONT_PX, chartFont, themeValue */
/* exported PHASE_BAR, drawBackdrop, phasesOf */

const PHASE_SHADE_OPACITY = 0.07;
const PHASE_BAR = { pitchPx: 18, heightPx: 17, evenOpacity: 0.16, oddOpacity: 0.3 };
const PHASE_NAME = { marginPx: 4, middlePx: 9 };
const THROTTLE_LANE = { pitchPx: 4, heightPx: 3, opacity: 0.9 };
const EVENT_MARK = { opacity: 0.5, middlePx: 3 };
const FINDING_BAR_PX = 4;

/** @typedef {{ top: number, height: number }} Strip A part of the canvas's height. */

/**
 * @param {uPlot} plot
 * @param {Chart} chart
 * @returns {void}
 */
function drawBackdrop(plot, chart) {
  const { jobs, shownJobs, finding } = chart.view;
  plot.ctx.save();
  plot.ctx.font = chartFont(CHART_FONT_PX * uPlot.pxRatio);
  plot.ctx.textBaseline = "middle";
  // In a comparison, A has the upper half and B the lower.
  const height = plot.bbox.height / shownJobs.length;
  for (const [number, { job, throttling }] of shownJobs.entries()) {
    const strip = { top: plot.bbox.top + number * height, height };
    shadePhases(plot, job, strip);
    if (chart.isFirst) {
      drawPhaseBar(plot, job, jobs.indexOf(job) * PHASE_BAR.pitchPx * uPlot.pxRatio);
    }
    if (chart.metric.key.startsWith("gpu")) {
      drawThrottling(plot, throttling, strip);
    }
    drawEvents(plot, job, strip);
  }
  if (finding?.span) {
    markSpan(plot, finding.span);
  }
  plot.ctx.restore();
}

/**
 * @param {Job} job
 * @returns {(Span & { name: string })[]} On the page's time, and named with their side.
 */
function phasesOf(job) {
  return job.charts.phases.map(({ name, from_s, to_s }) => ({
    name: job.side === null ? name : `${job.side}: ${name}`,
    from: from_s - job.zero_s,
    to: to_s - job.zero_s,
  }));
}

/**
 * Every other one.
 * @param {uPlot} plot
 * @param {Job} job
 * @param {Strip} strip
 * @returns {void}
 */
function shadePhases(plot, job, { top, height }) {
  setPaint(plot, themeValue("--faint"), PHASE_SHADE_OPACITY);
  for (const [number, phase] of phasesOf(job).entries()) {
    if (number % 2 === 1) {
      fillSpan(plot, phase, top, height);
    }
  }
}

/**
 * With each name that fits.
 * @param {uPlot} plot
 * @param {Job} job
 * @param {number} top
 * @returns {void}
 */
function drawPhaseBar(plot, job, top) {
  const [faint, ink] = [themeValue("--faint"), themeValue("--ink")];
  const margin = PHASE_NAME.marginPx * uPlot.pxRatio;
  plot.ctx.textAlign = "left";
  for (const [number, phase] of phasesOf(job).entries()) {
    setPaint(plot, faint, number % 2 === 1 ? PHASE_BAR.oddOpacity : PHASE_BAR.evenOpacity);
    fillSpan(plot, phase, top, PHASE_BAR.heightPx * uPlot.pxRatio);
    const left = canvasX(plot, phase.from);
    if (plot.ctx.measureText(phase.name).width + 2 * margin < canvasX(plot, phase.to) - left) {
      setPaint(plot, ink, 1);
      plot.ctx.fillText(phase.name, left + margin, top + PHASE_NAME.middlePx * uPlot.pxRatio);
    }
  }
}

/**
 * Each cause has a shade, and a lane of its own at the bottom, so that colour is not the only cue.
 * @param {uPlot} plot
 * @param {Throttling[]} throttling
 * @param {Strip} strip
 * @returns {void}
 */
function drawThrottling(plot, throttling, { top, height }) {
  const laneHeight = THROTTLE_LANE.heightPx * uPlot.pxRatio;
  for (const [lane, { cause, spans }] of throttling.entries()) {
    const laneTop = top + height - (lane + 1) * THROTTLE_LANE.pitchPx * uPlot.pxRatio;
    for (const span of spans) {
      setPaint(plot, cause.colour, cause.opacity);
      fillSpan(plot, span, top, height);
      setPaint(plot, cause.colour, THROTTLE_LANE.opacity);
      fillSpan(plot, span, laneTop, laneHeight);
    }
  }
}

/**
 * @param {uPlot} plot
 * @param {Job} job
 * @param {Strip} strip
 * @returns {void}
 */
function drawEvents(plot, job, { top, height }) {
  const ink = themeValue("--ink");
  plot.ctx.textAlign = "center";
  for (const event of job.events) {
    const time = event.at_s - job.zero_s;
    const moment = { from: time, to: time };
    if (!isInView(plot, moment)) {
      continue;
    }
    setPaint(plot, ink, EVENT_MARK.opacity);
    fillSpan(plot, moment, top, height);
    setPaint(plot, ink, 1);
    plot.ctx.fillText("▼", canvasX(plot, time), top + EVENT_MARK.middlePx * uPlot.pxRatio);
  }
}

/**
 * A bracket: a bar above the curves, and a line down at each end.
 * @param {uPlot} plot
 * @param {Span} span
 * @returns {void}
 */
function markSpan(plot, span) {
  const { top, height } = plot.bbox;
  const barHeight = FINDING_BAR_PX * uPlot.pxRatio;
  setPaint(plot, themeValue("--mark"), 1);
  fillSpan(plot, span, top - barHeight, barHeight);
  for (const end of [span.from, span.to]) {
    fillSpan(plot, { from: end, to: end }, top, height);
  }
}

/**
 * @param {uPlot} plot
 * @param {string} colour
 * @param {number} opacity
 * @returns {void}
 */
function setPaint(plot, colour, opacity) {
  plot.ctx.fillStyle = colour;
  plot.ctx.globalAlpha = opacity;
}

/**
 * At least one CSS pixel wide, so that a moment shows too.
 * @param {uPlot} plot
 * @param {Span} span
 * @param {number} top In the canvas's pixels.
 * @param {number} height In the canvas's pixels.
 * @returns {void}
 */
function fillSpan(plot, span, top, height) {
  if (!isInView(plot, span)) {
    return;
  }
  const left = canvasX(plot, span.from);
  const width = Math.max(canvasX(plot, span.to) - left, uPlot.pxRatio);
  plot.ctx.fillRect(left, top, width, height);
}

/**
 * @param {uPlot} plot
 * @param {Span} span
 * @returns {boolean}
 */
function isInView(plot, span) {
  const { min, max } = plot.scales.x;
  return min !== undefined && max !== undefined && span.to >= min && span.from <= max;
}

/**
 * Where a time lies on the canvas. One that is out of view lies at the nearer edge.
 * @param {uPlot} plot
 * @param {number} time
 * @returns {number}
 */
function canvasX(plot, time) {
  const { left, width } = plot.bbox;
  const x = plot.valToPos(time, "x", true);
  return Math.min(Math.max(x, left), left + width);
}
