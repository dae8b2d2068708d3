// From the page's data to lines, and from a line to the points of a curve.
/* exported unpackLines, spanOfLines, pointsOf */

/** An axis needs some length, however short the job. */
const SHORTEST_JOB_S = 1e-3;

/**
 * Each job's GPUs and then its hosts, without those that have no samples.
 * @param {Job[]} jobs
 * @returns {Line[]}
 */
function unpackLines(jobs) {
  /** @type {Line[]} */
  const lines = [];
  for (const [jobNumber, job] of jobs.entries()) {
    for (const group of [job.charts.gpus, job.charts.hosts]) {
      // With one GPU a side, colour tells the sides apart; with more, it pairs them up.
      const coloursBySide = job.side !== null && group.length === 1;
      for (const [place, packed] of group.entries()) {
        lines.push({
          name: job.side === null ? packed.name : `${job.side} ${packed.name}`,
          job,
          gpuId: group === job.charts.gpus ? place : null,
          colourNumber: coloursBySide ? jobNumber : place,
          spans: spansOf(packed, job),
          packed,
        });
      }
    }
  }
  return lines.filter((line) => line.spans.length > 0);
}

/**
 * @param {PackedLine} packed
 * @param {Job} job
 * @returns {Span[]}
 */
function spansOf(packed, job) {
  const spans = [];
  let milliseconds = 0;
  for (const [bucket, step] of packed.steps_ms.entries()) {
    milliseconds += step;
    const from = milliseconds / 1e3 - job.zero_s;
    spans.push({ from, to: from + (packed.lengths_ms[bucket] ?? 0) / 1e3 });
  }
  return spans;
}

/**
 * @param {Line[]} lines At least one.
 * @returns {Span}
 */
function spanOfLines(lines) {
  const starts = lines.map((line) => line.spans[0].from);
  const ends = lines.map((line) => line.spans[line.spans.length - 1].to);
  const from = Math.min(...starts);
  return { from, to: Math.max(from + SHORTEST_JOB_S, ...ends) };
}

/**
 * @param {Line} line
 * @param {string | undefined} key
 * @returns {Point[]} None if the line lacks that metric.
 */
function pointsOf(line, key) {
  if (key === undefined || !(key in line.packed.values)) {
    return [];
  }
  const values = line.packed.values[key];
  const gaps = new Set(line.packed.gaps);
  const briefs = new Set(line.packed.briefs);
  const points = [];
  let joinsLast = false;
  for (const [bucket, { from, to }] of line.spans.entries()) {
    const mean = values.mean[bucket];
    if (gaps.has(bucket) || (mean === null && !briefs.has(bucket))) {
      joinsLast = false;
    }
    if (mean !== null) {
      const lowest = values.lowest[bucket] ?? mean;
      const highest = values.highest[bucket] ?? mean;
      points.push({ from, to, time: (from + to) / 2, mean, lowest, highest, joinsLast });
      joinsLast = true;
    }
  }
  return points;
}
