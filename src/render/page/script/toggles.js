// The buttons that hide and show sides and GPUs.
/* global addButton, addSwatch */
/* exported addToggles */

/** With more GPUs than this, there are buttons for all and for none. */
const FEW_GPUS = 2;

/**
 * @param {HTMLElement} parent
 * @param {View} view
 * @returns {void}
 */
function addToggles(parent, view) {
  if (view.jobs.length > 1) {
    addSideButton(parent, view, "Both", null);
    addSideButton(parent, view, "A alone", "A");
    addSideButton(parent, view, "B alone", "B");
  }
  if (view.gpus.length > FEW_GPUS) {
    addButton(parent, "All", () => view.choose({ gpus: null }));
    addButton(parent, "None", () => view.choose({ gpus: [] }));
  }
  for (const place of view.gpus.keys()) {
    addGpuButton(parent, view, place);
  }
}

/**
 * @param {HTMLElement} parent
 * @param {View} view
 * @param {string} label
 * @param {Side | null} side
 * @returns {void}
 */
function addSideButton(parent, view, label, side) {
  const button = addButton(parent, label, () => view.choose({ side }));
  view.onChange.push(() => button.setAttribute("aria-current", String(view.choices.side === side)));
}

/**
 * @param {HTMLElement} parent
 * @param {View} view
 * @param {number} place Among all GPUs.
 * @returns {void}
 */
function addGpuButton(parent, view, place) {
  const gpu = view.gpus[place];
  const button = addButton(parent, "", () => toggle(view, place));
  addSwatch(button, gpu);
  button.append(gpu.name);
  button.title = "Click to hide or show; double-click to show it alone";
  button.addEventListener("dblclick", () => view.choose({ gpus: [place] }));
  view.onChange.push(() => {
    const isSingledOut = gpu === view.singledOut();
    const wasSingledOut = button.getAttribute("aria-current") === "true";
    button.hidden = !view.shownJobs.some(({ job }) => job === gpu.job);
    button.setAttribute("aria-pressed", String(view.shown.has(gpu)));
    button.setAttribute("aria-current", String(isSingledOut));
    if (isSingledOut && !wasSingledOut) {
      parent.scrollTop = button.offsetTop;
    }
  });
}

/**
 * @param {View} view
 * @param {number} place
 * @returns {void}
 */
function toggle(view, place) {
  const chosen = view.choices.gpus ?? [...view.gpus.keys()];
  const others = chosen.filter((other) => other !== place);
  const gpus = chosen.includes(place) ? others : [...others, place].sort((a, b) => a - b);
  view.choose({ gpus: gpus.length === view.gpus.length ? null : gpus });
}
