// The lines above the charts: when they start, and what their marks and shades mean.
/* global Clock, addElement */
/* exported writeStart, writeKey */

const HOW_TO =
  "Drag over a chart to zoom. Touch it, or use the arrow keys on it, to read its values.";

/**
 * @param {HTMLElement} paragraph
 * @param {View} view
 * @returns {void}
 */
function writeStart(paragraph, view) {
  const sentences = [];
  for (const { side, zero_s, charts } of view.jobs) {
    if (charts.origin_unix !== null) {
      const zone = view.clock.name === "local" ? "local" : "utc";
      const start = new Clock(zone, charts.origin_unix).text(zero_s, 0);
      sentences.push(side === null ? `It starts at ${start}.` : `${side}'s 0s is ${start}.`);
    }
  }
  paragraph.textContent = [...sentences, HOW_TO].join(" ");
}

/**
 * Explains only the marks and shades that the charts have now.
 * @param {HTMLElement} key
 * @param {View} view
 * @returns {void}
 */
function writeKey(key, view) {
  key.replaceChildren();
  const singled = view.singledOut();
  if (view.finding?.span) {
    const [from, to] = [view.finding.span.from, view.finding.span.to];
    key.append(`The bracket marks the finding, from ${view.clock.text(from, 0)}`);
    key.append(` to ${view.clock.text(to, 0)}. `);
  }
  if (singled !== null) {
    key.append(`${singled.name} is singled out. `);
  }
  if (view.shownJobs.some(({ job }) => job.events.length > 0)) {
    key.append("▼ marks an event. ");
  }
  for (const { job, throttling } of view.shownJobs) {
    const found = throttling.filter(({ spans }) => spans.length > 0);
    if (found.length > 0) {
      key.append(`Shades${placeOf(view, job)} show when ${subjectOf(view, job)} was throttled by:`);
      addShades(key, found);
    }
  }
}

/**
 * @param {View} view
 * @param {Job} job
 * @returns {string}
 */
function placeOf(view, job) {
  if (view.shownJobs.length === 1) {
    return "";
  }
  return job.side === "A" ? " in the upper half" : " in the lower half";
}

/**
 * @param {View} view
 * @param {Job} job
 * @returns {string}
 */
function subjectOf(view, job) {
  const gpus = view.leadingGpus(job);
  if (gpus.length === 1) {
    return gpus[0].name;
  }
  return job.side === null ? "any GPU on show" : `any of ${job.side}'s GPUs on show`;
}

/**
 * @param {HTMLElement} key
 * @param {Throttling[]} throttling
 * @returns {void}
 */
function addShades(key, throttling) {
  for (const { cause } of throttling) {
    const shade = addElement(key, "i");
    shade.className = "shade";
    shade.style.background = cause.colour;
    key.append(cause.name);
  }
  key.append(". ");
}
