// The buttons that zoom and move the view, and the choice of clock.
/* global elementById */
/* exported connectTools */

/**
 * @param {View} view
 * @returns {void}
 */
function connectTools(view) {
  const isZoomed = () => view.span !== view.whole;
  const reset = () => view.choose({ zoom: null, finding: null });
  connectTool(view, "zoom-in", () => view.scale(1 / 2), () => true);
  connectTool(view, "zoom-out", () => view.scale(2), isZoomed);
  connectTool(view, "earlier", () => view.pan(-1 / 2), () => view.span.from > view.whole.from);
  connectTool(view, "later", () => view.pan(1 / 2), () => view.span.to < view.whole.to);
  connectTool(view, "reset", reset, () => isZoomed() || view.finding !== null);
  connectClock(view);
}

/**
 * It is never `disabled`, which would take the keyboard's focus from it.
 * @param {View} view
 * @param {string} id
 * @param {() => void} action
 * @param {() => boolean} isUseful
 * @returns {void}
 */
function connectTool(view, id, action, isUseful) {
  const button = elementById(id);
  button.addEventListener("click", action);
  view.onChange.push(() => button.setAttribute("aria-disabled", String(!isUseful())));
}

/**
 * @param {View} view
 * @returns {void}
 */
function connectClock(view) {
  const select = /** @type {HTMLSelectElement} */ (elementById("clock"));
  const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  select.add(new Option("Time since the start", "elapsed"));
  select.add(new Option("Time of day, UTC", "utc"));
  select.add(new Option(`Time of day here (${localZone})`, "local"));
  select.hidden = view.zeroUnix === null;
  select.addEventListener("change", () => {
    view.choose({ clock: /** @type {ClockName} */ (select.value) });
  });
  view.onChange.push(() => {
    select.value = view.clock.name;
  });
}
