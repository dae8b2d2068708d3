// Finding, adding and colouring elements.
/* exported CHART_FONT_PX, chartFont, elementById, addElement, addButton, themeValue, colourOf,
   addSwatch */

const CHART_FONT_PX = 11;
/** The style sheet has this many colours for lines. */
const LINE_COLOURS = 8;

/**
 * @param {number} sizePx
 * @returns {string}
 */
function chartFont(sizePx) {
  return `${sizePx}px system-ui, sans-serif`;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function elementById(id) {
  const element = document.getElementById(id);
  if (element === null) {
    throw new Error(`the page has no element "${id}"`);
  }
  return element;
}

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 * @returns {HTMLElement}
 */
function addElement(parent, tag) {
  const element = document.createElement(tag);
  parent.append(element);
  return element;
}

/**
 * @param {HTMLElement} parent
 * @param {string} label
 * @param {() => void} action
 * @returns {HTMLElement}
 */
function addButton(parent, label, action) {
  const button = addElement(parent, "button");
  button.textContent = label;
  button.addEventListener("click", action);
  return button;
}

/**
 * A variable of the style sheet, which a canvas cannot refer to by name.
 * @param {string} name
 * @returns {string}
 */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/**
 * @param {Line} line
 * @returns {string}
 */
function colourOf(line) {
  return themeValue(colourVariable(line));
}

/**
 * @param {Line} line
 * @returns {string}
 */
function colourVariable(line) {
  return `--line-${line.colourNumber % LINE_COLOURS}`;
}

/**
 * Adds a short stroke that looks like the line.
 * @param {HTMLElement} parent
 * @param {Line} line
 * @returns {HTMLElement}
 */
function addSwatch(parent, line) {
  const swatch = addElement(parent, "i");
  swatch.className = line.job.side === "A" ? "swatch dashed" : "swatch";
  swatch.style.color = `var(${colourVariable(line)})`;
  return swatch;
}
