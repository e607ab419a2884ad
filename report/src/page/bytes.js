// Bytes per tick over time, against the budget.

const PIXELS_PER_COLUMN = 2;

class BytesChart {
  /** `onSeek` is given the tick that the reader clicked. */
  constructor(onSeek) {
    this.onSeek = onSeek;
    this.cursorTick = null;
    const { down, up, budget } = data.bytes;
    this.highest = largest([...down, ...(up ?? [])].map(([, peak]) => peak));
    // A budget far above the traffic would flatten it.
    this.drawsBudget = budget !== null && budget <= 4 * this.highest;
  }

  /** Joins the spans into as many columns as fit. Each keeps its largest tick. */
  columns(width) {
    const { ticks, ticksPerSpan, down, up } = data.bytes;
    const spans = Math.ceil(down.length / Math.max(width / PIXELS_PER_COLUMN, 1));
    return Array.from({ length: Math.ceil(down.length / spans) }, (_, index) => {
      const start = index * spans * ticksPerSpan;
      const end = Math.min(start + spans * ticksPerSpan, ticks);
      const join = (direction) => {
        const part = direction.slice(index * spans, (index + 1) * spans);
        return {
          mean: sum(part.map(([bytes]) => bytes)) / (end - start),
          peak: largest(part.map(([, peak]) => peak)),
        };
      };
      return { start, end, down: join(down), up: up && join(up) };
    });
  }

  draw() {
    const { ticks, up, budget, peak, peakTick } = data.bytes;
    const svg = byId("bytes-chart");
    if (ticks === 0) {
      svg.setAttribute("hidden", "");
      return setNote("bytes-note", ["The run has no ticks."]);
    }
    const seconds = ticks / data.tickRate;
    const [unit, unitSeconds] = seconds > MOST_SECONDS ? ["minutes", 60] : ["seconds", 1];
    const chart = (this.chart = new Chart(svg, {
      highest: Math.max(this.highest, this.drawsBudget ? budget : 0) ,
      leastStep: 1,
      xTitle: `Time (${unit})`,
      yTitle: "Payload (bytes per tick)",
    }));
    const span = seconds / unitSeconds;
    for (const [at, label] of marks(0, span, roundStep(span, chart.width / 60))) chart.mark(at / span, label);

    const columns = this.columns(chart.width);
    const x = (tick) => chart.x(tick / ticks);
    const steps = (value) => columns.map((it) => `${x(it.start)},${chart.y(value(it))}H${x(it.end)}`).join("L");
    const line = (value) => columns.map((it) => `${x((it.start + it.end) / 2)},${chart.y(value(it))}`).join("L");
    const trace = (value) => `M${(chart.width / columns.length > 6 ? steps : line)(value)}`;
    chart.path("down-peak", `M${x(0)},${chart.bottom}L${steps((it) => it.down.peak)}V${chart.bottom}Z`);
    if (this.drawsBudget) {
      const excess = (it) => `M${x(it.start)},${chart.y(budget)}V${chart.y(it.down.peak)}H${x(it.end)}V${chart.y(budget)}Z`;
      chart.path("over", columns.filter((it) => it.down.peak > budget).map(excess).join(""));
    }
    const ticksPerColumn = columns[0].end;
    if (up && ticksPerColumn > 1) chart.path("up-peak", trace((it) => it.up.peak));
    if (up) chart.path("up", trace((it) => it.up.mean));
    chart.path("down", trace((it) => it.down.mean));
    if (this.drawsBudget) chart.path("budget", `M${x(0)},${chart.y(budget)}H${x(ticks)}`);
    chart.add("circle", { class: "peak", cx: x(peakTick + 0.5), cy: chart.y(peak), r: 3.5 });
    this.cursor = chart.path("cursor", "");
    this.showCursor(this.cursorTick);
    this.explain(ticksPerColumn);

    const tickAt = ([pixel]) => Math.min(Math.floor(chart.shareAt(pixel) * ticks), ticks - 1);
    svg.onclick = (event) => this.onSeek(tickAt(pointer(event, svg)));
    onHover(svg, (place) => describeColumn(columns[Math.floor(tickAt(place) / ticksPerColumn)]));
  }

  showCursor(tick) {
    this.cursorTick = tick;
    if (tick === null || !this.chart) return;
    const x = this.chart.x(Math.min((tick + 0.5) / data.bytes.ticks, 1));
    this.cursor.setAttribute("d", `M${x},${this.chart.top}V${this.chart.bottom}`);
  }

  explain(ticksPerColumn) {
    const { up, budget, ticksOverBudget, peak, peakTick } = data.bytes;
    const isJoined = ticksPerColumn > 1;
    const key = (...entry) => addKey("bytes-legend", ...entry);
    byId("bytes-legend").replaceChildren();
    key("line", "--down", isJoined ? "To the client, mean" : "To the client");
    if (isJoined) key("area", "--down-peak", "peak");
    if (up) key("line", "--up", isJoined ? "From the client, mean" : "From the client");
    if (up && isJoined) key("dots", "--up", "peak");
    if (this.drawsBudget) key("dashes", "--alarm", `Budget, ${number(budget)}`);
    if (ticksOverBudget > 0) key("area", "--alarm", "Over the budget");
    setNote("bytes-note", [
      `The largest tick to the client took ${counted(peak, "byte")}, at ${moment(peakTick)}.`,
      budget !== null &&
        `${ticksOverBudget ? counted(ticksOverBudget, "tick") : "No tick"} went over the budget of ` +
          `${counted(budget, "byte")}${this.drawsBudget ? "" : ", which is above the chart"}.`,
      isJoined && `Each point covers ${number(ticksPerColumn)} ticks; its peak is the largest of them.`,
      data.playback.ticks.length > 1 && "Click to move the playback there.",
    ]);
  }
}

function describeColumn({ start, end, down, up }) {
  const isOne = end - start === 1;
  const amount = ({ mean, peak }) => (isOne ? counted(peak, "byte") : `mean ${number(mean)}, peak ${counted(peak, "byte")}`);
  return [
    isOne ? moment(start) : `${moment(start)} to ${tickName(end - 1)}`,
    `To the client: ${amount(down)}`,
    up && `From the client: ${amount(up)}`,
  ];
}
