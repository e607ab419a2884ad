// Reads the rows that playback.rs packed. Points are relative to the stage's centre.

const ROW_BYTES = 20;

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function readFrames() {
  const { ticks, rows, labels } = data.playback;
  const bytes = new DataView(Uint8Array.from(atob(rows), (letter) => letter.charCodeAt(0)).buffer);
  let offset = 0;
  const nextRow = () => {
    const row = [0, 4, 8, 12, 16].map((at) => bytes.getFloat32(offset + at, true));
    offset += ROW_BYTES;
    return row;
  };
  const point = (x, y) => (Number.isNaN(x) ? null : [x, y]);
  const identities = labels.map(([type, name]) => ({ type, name, colour: typeColour(type) }));

  return ticks.map((tick) => {
    const [length, population, viewerX, viewerY, range] = nextRow();
    const actors = Array.from({ length }, () => {
      const [index, x, y, seenX, seenY] = nextRow();
      const [truth, seen] = [point(x, y), point(seenX, seenY)];
      return { identity: identities[index], truth, seen, error: truth && seen ? apart(truth, seen) : null };
    });
    const hasRange = Number.isFinite(range) && range > 0;
    return { tick, population, actors, viewer: point(viewerX, viewerY), range: hasRange ? range : null };
  });
}
