// Draws the charts. Text from the recording only ever becomes a text node or paint on a canvas.
/* global View, addCharts, addToggles, addressOf, connectFindings, connectTools, elementById,
   findingsOnPage, unpackLines, writeKey, writeStart */

/** @returns {void} */
function main() {
  /** @type {Job[]} */
  const jobs = JSON.parse(elementById("data").textContent);
  const lines = unpackLines(jobs);
  if (lines.length === 0) {
    return;
  }

  const view = new View(jobs, lines, findingsOnPage(jobs, lines));
  // While hidden, it has no width for the charts to take.
  elementById("timeline").hidden = false;
  const plots = addCharts(elementById("charts"), view);
  addToggles(elementById("toggles"), view);
  connectTools(view);
  connectFindings(view);
  view.onChange.push(
    () => writeStart(elementById("start"), view),
    () => writeKey(elementById("key"), view),
  );
  view.adopt(location.hash);

  window.addEventListener("hashchange", () => {
    if (location.hash !== addressOf(view.choices)) {
      view.adopt(location.hash);
    }
  });
  const darkMode = window.matchMedia("(prefers-color-scheme: dark)");
  darkMode.addEventListener("change", () => view.adopt(location.hash));
  // For tests, and for people at the console.
  window.gpuRecordPlots = () => plots;
}

// Some findings come after this script.
document.addEventListener("DOMContentLoaded", main);
