// The data, and the ways to put words and numbers on the page. Nothing here parses HTML.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** Adds an element to `parent`. */
function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { textContent: text, className });
}

/** With `digits` significant digits, or all its whole ones. */
function number(value, digits = 3) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 10 ** Math.max(digits, 9) || size < 1e-4) return value.toExponential(digits - 1).replace(/\.?0*e/, "e");
  const decimals = clamp(digits - 1 - Math.floor(Math.log10(size)), 0, 20);
  return value.toLocaleString("en-GB", { maximumFractionDigits: decimals });
}

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${whole > 0 ? ((100 * part) / whole).toFixed(1) : 0}%`;
const distance = (value) => `${number(value)} ${data.unit}`;
const tickName = (tick) => String(BigInt(data.firstTick) + BigInt(tick));
const moment = (tick) => `${time(tick / data.tickRate)}, tick ${tickName(tick)}`;

/** Longer runs are told in minutes. */
const MOST_SECONDS = 1200;

function time(seconds) {
  if (seconds < MOST_SECONDS) return `${seconds.toFixed(2)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/** Joins the sentences that apply. */
function setNote(id, sentences) {
  byId(id).textContent = sentences.filter(Boolean).join(" ");
}

/** `colour` is the name of a CSS variable. */
function addKey(legend, shape, colour, text) {
  const item = add(byId(legend), "li");
  add(item, "span", "", `key ${shape}`).style.color = `var(${colour})`;
  add(item, "bdi", text);
}

const TYPE_COLOURS = 8;

/** The types that have a colour of their own, which is the same all over the page. */
const colouredTypes = (() => {
  const shown = new Set(data.playback.labels.map(([type]) => type));
  const costly = data.overview.shares.map(([group]) => group).filter((group) => shown.has(group));
  return [...new Set([...costly, ...shown])].slice(0, TYPE_COLOURS);
})();

function typeColour(type) {
  const index = colouredTypes.indexOf(type);
  return `--type-${index < 0 ? "other" : index}`;
}

/** Shows `lines` beside the pointer, or hides the tooltip if there are none. */
function showTooltip(event, lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren();
  for (const line of lines.filter(Boolean)) add(tooltip, "div", line);
  const { clientWidth } = document.documentElement;
  const above = event.clientY - tooltip.offsetHeight - 12;
  tooltip.style.left = `${clamp(event.clientX + 12, 0, clientWidth - tooltip.offsetWidth - 4)}px`;
  tooltip.style.top = `${above < 0 ? event.clientY + 20 : above}px`;
}

/** Where an event happened, in pixels from the element's corner. */
function pointer(event, element) {
  const { left, top } = element.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * `describe` turns a place in `element` into the tooltip's lines. Returns a function to call when
 * what is under a resting pointer has changed.
 */
function onHover(element, describe) {
  let latest = null;
  const refresh = () => latest && showTooltip(latest, describe(pointer(latest, element)));
  element.onpointermove = (event) => {
    latest = event;
    refresh();
  };
  element.onpointerleave = (event) => {
    latest = null;
    showTooltip(event, null);
  };
  return refresh;
}
