// The stack of charts, kept in step with the view.
/* global addChart, addElement, addPlot, cellWidth, followKeys, followPointer, pointsOf,
   updateReadout */
/* exported addCharts */

/**
 * A chart for each of these that any line has, from top to bottom.
 * @type {Metric[]}
 */
const METRICS = [
  { title: "Utilization", unit: "%", key: "gpu_utilization_pct", ceiling: 100 },
  { title: "SM clock", unit: "MHz", key: "gpu_clock_sm_mhz" },
  { title: "Power", unit: "W", key: "gpu_power_mw", limitKey: "gpu_power_limit_mw" },
  { title: "Temperature", unit: "°C", key: "gpu_temperature_c", omitsZero: true },
  { title: "Peak power between samples", unit: "W", key: "gpu_power_peak_mw" },
  { title: "SM activity", unit: "%", key: "gpu_sm_activity_pct", ceiling: 100 },
  { title: "Tensor activity", unit: "%", key: "gpu_tensor_activity_pct", ceiling: 100 },
  { title: "DRAM activity", unit: "%", key: "gpu_dram_activity_pct", ceiling: 100 },
  { title: "GPU memory", unit: "GiB", key: "gpu_memory_used_bytes" },
  { title: "Host CPU", unit: "%", key: "host_cpu_utilization_pct", ceiling: 100 },
  { title: "Host memory free", unit: "GiB", key: "host_available_bytes" },
];

/**
 * @param {HTMLElement} parent
 * @param {View} view
 * @returns {uPlot[]}
 */
function addCharts(parent, view) {
  const plots = [];
  for (const metric of METRICS) {
    const lines = view.lines.filter((line) => metric.key in line.packed.values);
    const curves = lines.map((line) => ({
      line,
      points: pointsOf(line, metric.key),
      limits: pointsOf(line, metric.limitKey),
    }));
    if (curves.length > 0) {
      const chart = addChart(parent, view, metric, curves);
      const plot = addPlot(chart);
      connect(plot, chart);
      plots.push(plot);
    }
  }
  return plots;
}

/**
 * @param {uPlot} plot
 * @param {Chart} chart
 * @returns {void}
 */
function connect(plot, chart) {
  const { view, figure, readout } = chart;
  followPointer(plot, chart);
  followKeys(chart);

  const cursor = addElement(plot.over, "div");
  cursor.className = "cursor";
  view.onCursor.push(() => {
    const { from, to } = view.span;
    cursor.hidden = view.cursor === null;
    cursor.style.left = `${(100 * ((view.cursor ?? from) - from)) / (to - from)}%`;
    updateReadout(chart);
  });
  view.onChange.push(() => {
    readout.style.setProperty("--cell", cellWidth(chart));
    // This asks both scales for their ranges again.
    plot.setData(plot.data);
  });
  const resize = () => plot.setSize({ width: figure.clientWidth, height: plot.height });
  new ResizeObserver(resize).observe(figure);
}
