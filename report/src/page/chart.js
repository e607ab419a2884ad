// Axes, shared by the charts and the playback.

/** The least of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`. */
function roundStep(span, parts) {
  const least = span / Math.max(parts, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

/** The multiples of `step` from `low` to `high`, each with its label. */
function marks(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const length = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 200);
  return Array.from({ length }, (_, index) => (first + index) * step).map((at) => [at, number(at, 14)]);
}

/** An empty SVG chart with a vertical axis from zero to at least `highest`. */
class Chart {
  constructor(svg, { highest, leastStep, xTitle, yTitle }) {
    svg.replaceChildren();
    const { width, height } = svg.getBoundingClientRect();
    const step = Math.max(roundStep(highest || 1, 6), leastStep);
    this.ceiling = Math.max(Math.ceil(highest / step), 1) * step;
    const levels = marks(0, this.ceiling, step);
    this.svg = svg;
    this.left = 28 + 7 * largest(levels.map(([, label]) => label.length));
    this.width = Math.max(width - this.left - 22, 1);
    this.top = 10;
    this.bottom = height - 38;

    for (const [level, label] of levels) {
      this.path(level ? "grid" : "axis", `M${this.left},${this.y(level)}h${this.width}`);
      this.label(label, this.left - 6, this.y(level) + 4, "end");
    }
    this.label(xTitle, this.x(0.5), height - 4);
    this.label(yTitle, -(this.top + this.bottom) / 2, 11).setAttribute("transform", "rotate(-90)");
  }

  /** The pixel for a share of the width. */
  x(share) {
    return this.left + share * this.width;
  }

  /** The share of the width for a pixel. */
  shareAt(x) {
    return clamp((x - this.left) / this.width, 0, 1);
  }

  y(value) {
    return this.bottom - (value / this.ceiling) * (this.bottom - this.top);
  }

  add(tag, attributes) {
    return addShape(this.svg, tag, attributes);
  }

  path(className, d) {
    return this.add("path", { class: className, d });
  }

  label(text, x, y, anchor = "middle") {
    return Object.assign(this.add("text", { x, y, "text-anchor": anchor }), { textContent: text });
  }

  /** A labelled mark on the horizontal axis. */
  mark(share, text) {
    this.path("axis", `M${this.x(share)},${this.bottom}v4`);
    this.label(text, this.x(share), this.bottom + 17);
  }
}

function addShape(svg, tag, attributes) {
  const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}
