// The table of bytes by type and field, the largest first.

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
      const row = add(body, "tr");
      add(row, "td", name);
      const bar = add(add(row, "td"), "div");
      bar.style.color = `var(${typeColour(group)})`;
      bar.style.width = percent(cost, ranked[0].bytes);
      add(row, "td", cost.toFixed(2));
      add(row, "td", percent(cost, total));
    }
  }
}
