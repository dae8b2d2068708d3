// The findings that lead to their place in the charts.
/* global elementById */
/* exported findingsOnPage, connectFindings */

/** The view around a finding is wider, on each side, by this share of it, and by some samples. */
const FINDING_MARGIN = { share: 0.15, leastS: 10 };

/**
 * @param {Job[]} jobs
 * @param {Line[]} lines
 * @returns {Finding[]}
 */
function findingsOnPage(jobs, lines) {
  /** @type {NodeListOf<HTMLElement>} */
  const elements = document.querySelectorAll(".zooms");
  const findings = [];
  for (const element of elements) {
    const job = jobs[Number(element.closest("section")?.dataset.job ?? 0)];
    const { from, to, gpu } = element.dataset;
    const span = { from: Number(from) - job.zero_s, to: Number(to) - job.zero_s };
    findings.push({
      element,
      span: from === undefined ? null : span,
      line: lines.find((line) => line.job === job && line.gpuId === Number(gpu)) ?? null,
      side: job.side,
    });
  }
  return findings;
}

/**
 * @param {View} view
 * @returns {void}
 */
function connectFindings(view) {
  for (const [number, { element }] of view.findings.entries()) {
    element.addEventListener("click", (event) => {
      // Somebody who has selected its text wants to copy it.
      if (event.target instanceof HTMLButtonElement || document.getSelection()?.type !== "Range") {
        showFinding(view, number);
      }
    });
  }
  view.onChange.push(() => {
    for (const finding of view.findings) {
      finding.element.setAttribute("aria-current", String(finding === view.finding));
    }
  });
}

/**
 * @param {View} view
 * @param {number} number
 * @returns {void}
 */
function showFinding(view, number) {
  const { span, side } = view.findings[number];
  let zoom = null;
  if (span !== null) {
    const margin = Math.max((span.to - span.from) * FINDING_MARGIN.share, FINDING_MARGIN.leastS);
    const from = Math.max(span.from - margin, view.whole.from);
    zoom = view.zoomFor({ from, to: Math.min(span.to + margin, view.whole.to) });
  }
  const hidesIt = view.choices.side !== side;
  view.choose({ finding: number, zoom, gpus: null, side: hidesIt ? null : side });
  elementById("timeline").scrollIntoView({ block: "start" });
  elementById("charts").querySelector("figure")?.focus({ preventScroll: true });
}
