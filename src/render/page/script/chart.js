// One chart: its elements, and the axes that uPlot draws for it.
/* global CHART_FONT_PX, PHASE_BAR, TICK_STEPS_S, addElement, chartFont, drawBackdrop, drawCurves,
   pointsIn, themeValue */
/* exported addChart, addPlot */

const GPU_CHART_HEIGHT_PX = 140;
const HOST_CHART_HEIGHT_PX = 100;
const PADDING = { topPx: 8, rightPx: 32 };
const TIME_AXIS = { heightPx: 24, tickSpacePx: 80 };
/** The same width in every chart, so that their times line up. */
const VALUE_AXIS = { widthPx: 44, tickSpacePx: 24 };

/** An axis from zero ends at this multiple of the highest value. */
const HEADROOM = 1.05;
/** An axis that omits zero has this much around the values, in their unit. */
const VALUE_MARGIN = 3;

/**
 * Adds a figure with a caption, and no plot yet.
 * @param {HTMLElement} parent
 * @param {View} view
 * @param {Metric} metric
 * @param {Curve[]} curves
 * @returns {Chart}
 */
function addChart(parent, view, metric, curves) {
  const isFirst = parent.childElementCount === 0;
  const limitNote = curves.some(({ limits }) => limits.length > 0) ? ", limit dashed" : "";
  const figure = addElement(parent, "figure");
  figure.tabIndex = 0;
  const caption = addElement(figure, "figcaption");
  addElement(caption, "b").textContent = `${metric.title} (${metric.unit})${limitNote}`;
  const readout = addElement(caption, "output");
  // A screen reader speaks only the chart that has the focus.
  readout.setAttribute("aria-live", "off");
  figure.addEventListener("focus", () => readout.setAttribute("aria-live", "polite"));
  figure.addEventListener("blur", () => readout.setAttribute("aria-live", "off"));
  return { view, metric, isFirst, curves, figure, readout };
}

/**
 * uPlot's own series share one list of times, which ours do not. So it is given none of them.
 * @param {Chart} chart
 * @returns {uPlot}
 */
function addPlot(chart) {
  const { view, metric, figure } = chart;
  const hasPhaseBars = chart.isFirst && view.jobs.some((job) => job.charts.phases.length > 0);
  const barRoom = hasPhaseBars ? view.jobs.length * PHASE_BAR.pitchPx : 0;
  const height = metric.key.startsWith("gpu") ? GPU_CHART_HEIGHT_PX : HOST_CHART_HEIGHT_PX;
  /** @type {uPlot.Options} */
  const options = {
    width: figure.clientWidth,
    height: height + barRoom,
    padding: [PADDING.topPx + barRoom, PADDING.rightPx, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: () => [view.span.from, view.span.to] },
      y: { range: () => valueRange(chart) },
    },
    axes: [timeAxis(view), valueAxis()],
    series: [{}, {}],
    hooks: {
      drawClear: [(plot) => drawBackdrop(plot, chart)],
      draw: [(plot) => drawCurves(plot, chart)],
    },
  };
  const ends = [view.whole.from, view.whole.to];
  return new uPlot(options, [ends, [null, null]], figure);
}

/**
 * @param {Chart} chart
 * @returns {uPlot.Range.MinMax}
 */
function valueRange({ view, metric, curves }) {
  let least = Infinity;
  let most = -Infinity;
  for (const { points, limits } of view.among(curves)) {
    for (const point of [...pointsIn(points, view.span), ...pointsIn(limits, view.span)]) {
      least = Math.min(least, point.lowest);
      most = Math.max(most, point.highest);
    }
  }
  if (metric.omitsZero && least <= most) {
    return [least - VALUE_MARGIN, most + VALUE_MARGIN];
  }
  // An axis needs some length, also with no values or only zeros.
  const highest = metric.ceiling ?? (most > 0 ? most : 1);
  return [0, highest * HEADROOM];
}

/** @returns {uPlot.Axis} */
function axisStyle() {
  return {
    stroke: () => themeValue("--faint"),
    font: chartFont(CHART_FONT_PX),
    grid: { stroke: () => themeValue("--rule"), width: 1 },
    ticks: { show: false },
  };
}

/**
 * @param {View} view
 * @returns {uPlot.Axis}
 */
function timeAxis(view) {
  return {
    ...axisStyle(),
    size: TIME_AXIS.heightPx,
    space: TIME_AXIS.tickSpacePx,
    incrs: TICK_STEPS_S,
    splits: (_plot, _axis, from, to, step) => view.clock.ticks({ from, to }, step),
    values: (_plot, ticks, _axis, _space, step) =>
      ticks.map((tick) => view.clock.tickText(tick, step)),
  };
}

/** @returns {uPlot.Axis} */
function valueAxis() {
  return {
    ...axisStyle(),
    size: VALUE_AXIS.widthPx,
    space: VALUE_AXIS.tickSpacePx,
    values: (_plot, ticks) => ticks.map(String),
  };
}
