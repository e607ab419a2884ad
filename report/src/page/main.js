// Fills in the page, and draws it again when its size or colour scheme changes.

function showOverview() {
  const { title, description, facts } = data.overview;
  document.title = `${title} · tickwire report`;
  byId("title").textContent = title;
  byId("description").textContent = description;
  for (const [name, value, detail] of facts) {
    const card = add(byId("facts"), "div");
    add(card, "dt", name);
    add(card, "dd", value, "value");
    add(card, "dd", detail, "muted");
  }
}

/** The tick after `#tick=` in the address, or else the first at which the world has filled up. */
function openingTick(frames) {
  const asked = /^#tick=(-?\d+)$/.exec(location.hash);
  if (asked) return Number(BigInt(asked[1]) - BigInt(data.firstTick));
  const held = frames.map((frame) => frame.actors.filter((actor) => actor.seen).length);
  const most = largest(held);
  return frames[held.findIndex((count) => count >= most / 2)].tick;
}

function main() {
  showOverview();
  showShares();
  showLevels();
  const frames = readFrames();
  const bytes = new BytesChart((tick) => playback?.seek(tick));
  const hasPlayback = frames.some((frame) => frame.actors.length > 0 || frame.viewer);
  const playback = hasPlayback ? new Playback(frames, (tick) => bytes.showCursor(tick)) : null;
  const open = () => playback?.seek(openingTick(frames));
  const draw = () => {
    drawErrors();
    bytes.draw();
    playback?.draw();
  };
  open();
  draw();
  addEventListener("hashchange", open);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  addEventListener("resize", draw);
  document.body.dataset.drawn = "true";
}

main();
