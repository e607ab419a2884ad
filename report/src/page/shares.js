// The tables of bytes: by type and field with the largest first, and by detail level.

function showShares() {
  const groups = new Map();
  for (const [group, name, bytes] of data.overview.shares) {
    if (!groups.has(group)) groups.set(group, { group, bytes: 0, fields: [] });
    groups.get(group).bytes += bytes;
    groups.get(group).fields.push([name, bytes]);
  }
  const ranked = [...groups.values()].sort((a, b) => b.bytes - a.bytes);
  const total = sum(ranked.map((group) => group.bytes));
  byId("shares").hidden = ranked.length === 0;

  for (const { group, bytes, fields } of ranked) {
    const body = add(byId("shares-table"), "tbody");
    for (const [name, cost] of [[group, bytes], ...fields]) {
      addShare(body, name, cost, `var(${typeColour(group)})`, ranked[0].bytes, total);
    }
  }
}

function showLevels() {
  const { levels } = data.overview;
  const costs = levels.map(([, bytes]) => bytes);
  byId("levels").hidden = levels.length === 0;
  for (const [name, bytes] of levels) {
    addShare(add(byId("levels-table"), "tbody"), name, bytes, "var(--type-0)", largest(costs), sum(costs));
  }
}

/**
 * Adds a row whose bar is full at `most` bytes.
 * @param {HTMLElement} body
 * @param {string} name
 * @param {number} bytes
 * @param {string} colour
 * @param {number} most
 * @param {number} total
 */
function addShare(body, name, bytes, colour, most, total) {
  const row = add(body, "tr");
  add(row, "td", name);
  const bar = add(add(row, "td"), "div");
  bar.style.color = colour;
  bar.style.width = percent(bytes, most);
  add(row, "td", bytes.toFixed(2));
  add(row, "td", percent(bytes, total));
}
