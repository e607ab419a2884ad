// The position error, as a histogram on a logarithmic axis.

const MOST_BARS = 60;

/** Errors this many decades below the 99th percentile share the first bar, with the exact ones. */
const DECADES_OF_DETAIL = 4;

function drawErrors() {
  const { bins, binsPerDecade, exact, unusable, largest: worst } = data.errors;
  const total = exact + sum(bins.map(([, count]) => count));
  byId("errors").hidden = total + unusable === 0;
  const leftOut = unusable > 0 && `Left out: ${counted(unusable, "sample")} that had no finite size.`;
  if (bins.length === 0) {
    byId("errors-chart").setAttribute("hidden", "");
    return setNote("errors-note", [exact > 0 && `The client was exact in ${counted(exact, "sample")}.`, leftOut]);
  }

  const edge = (bin) => Math.min(10 ** (bin / binsPerDecade), 1.79e308);
  const binOfShare = (share) => {
    let below = exact;
    return bins.find(([, count]) => (below += count) >= share * total)[0];
  };
  const lowest = Math.max(bins[0][0], binOfShare(0.99) - DECADES_OF_DETAIL * binsPerDecade);
  // Whole decades, so that the axis has at least two round labels.
  const low = Math.floor(lowest / binsPerDecade) * binsPerDecade;
  const high = Math.ceil((bins.at(-1)[0] + 1) / binsPerDecade) * binsPerDecade;
  const binsPerBar = Math.ceil((high - low) / MOST_BARS);
  const counts = new Array(Math.ceil((high - low) / binsPerBar)).fill(0);
  let small = exact;
  for (const [bin, count] of bins) {
    if (bin < low) small += count;
    else counts[Math.floor((bin - low) / binsPerBar)] += count;
  }
  // The bar of the small errors stands apart from the axis, behind some empty places.
  const lead = small > 0 ? Math.ceil(counts.length / 7) + 1 : 0;
  const bars = [...Array.from({ length: lead }, (_, index) => (index ? 0 : small)), ...counts];

  const chart = new Chart(byId("errors-chart"), {
    highest: (100 * largest(bars)) / total,
    leastStep: 0,
    xTitle: `Error (${data.unit}, log scale)`,
    yTitle: "Share of samples (%)",
  });
  const barWidth = chart.width / bars.length;
  bars.forEach((count, index) => {
    // However rare, a large error must be seen.
    const height = Math.max(chart.bottom - chart.y((100 * count) / total), 2);
    const [x, y] = [chart.x(index / bars.length) + 0.5, chart.bottom - height];
    if (count > 0) chart.add("rect", { class: "bar", x, y, width: Math.max(barWidth - 1, 1), height });
  });
  if (lead) chart.mark(0.5 / bars.length, small > exact ? "less" : "0");
  const binsPerMark = Math.ceil(50 / ((barWidth * binsPerDecade) / binsPerBar)) * binsPerDecade;
  for (let bin = low; bin <= high; bin += binsPerMark) {
    chart.mark((lead + (bin - low) / binsPerBar) / bars.length, number(edge(bin)));
  }

  onHover(chart.svg, ([x]) => {
    const index = Math.min(Math.floor(chart.shareAt(x) * bars.length), bars.length - 1);
    const from = low + (index - lead) * binsPerBar;
    return bars[index] > 0 && [
      index < lead ? `Below ${distance(edge(low))}` : `${number(edge(from))} to ${distance(edge(from + binsPerBar))}`,
      `${counted(bars[index], "sample")}, ${percent(bars[index], total)}`,
      `${percent(sum(bars.slice(index + 1)), total)} are larger`,
    ];
  });
  const half = exact >= total / 2 ? "exact" : `within ${number(Math.min(edge(binOfShare(0.5) + 1), worst))}`;
  setNote("errors-note", [
    `The distance from the server's position to the client's, in ${counted(total, "sample")}.`,
    `At least half are ${half}, and the largest is ${distance(worst)}.`,
    leftOut,
  ]);
}
