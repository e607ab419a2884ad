// Draws one frame of the playback.

const TRAIL_SECONDS = 1;
const MOST_TRAIL_POINTS = 6000;

class Scene {
  constructor(canvas, camera) {
    this.canvas = canvas;
    this.camera = camera;
    this.pen = canvas.getContext("2d");
  }

  /** Draws `frames[index]`, with the trails that lead to it. */
  draw(frames, index, corrections) {
    const { canvas, camera, pen } = this;
    const frame = frames[index];
    const [style, colours] = [getComputedStyle(canvas), new Map()];
    this.colour = (name) => colours.get(name) ?? colours.set(name, style.getPropertyValue(name)).get(name);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    camera.aim(frame);

    this.drawAxes();
    pen.beginPath();
    pen.rect(camera.left, 0, camera.width, camera.height);
    pen.clip();
    this.drawScenery();
    if (frame.range) this.drawRange(frame);
    this.drawTrails(frames, index);
    this.drawActors(frame.actors);
    if (frame.viewer) this.drawViewer(frame.viewer);
    for (const [, from, to] of corrections) this.drawCorrection(from, to);
  }

  line(points, colour, width = 1) {
    const { pen } = this;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: width }).stroke();
  }

  circle(centre, radius, colour, width = 1) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(...centre, radius, 0, 2 * Math.PI);
    return Object.assign(pen, { strokeStyle: this.colour(colour), fillStyle: this.colour(colour), lineWidth: width });
  }

  text(text, x, y, textAlign, colour = "--muted") {
    Object.assign(this.pen, { textAlign, fillStyle: this.colour(colour) }).fillText(text, x, y);
  }

  drawAxes() {
    const { camera, pen } = this;
    const { centre } = data.stage;
    const step = roundStep(camera.width / camera.scale, camera.width / 56);
    const along = (axis, pixels) => {
      const [middle, half] = [centre[axis] + camera.focus[axis], pixels / camera.scale / 2];
      return marks(middle - half, middle + half, step);
    };
    const [columns, rows] = [along(0, camera.width), along(1, camera.height)];
    const widest = (labelled) => largest(labelled.map(([, label]) => pen.measureText(label).width));
    const right = camera.left + camera.width;
    const labelEvery = Math.ceil((widest(columns) + 10) / (step * camera.scale));
    for (const [at, label] of columns) {
      const [x] = camera.toPixel([at - centre[0], 0]);
      this.line([[x, 0], [x, camera.height]], "--grid");
      const fits = Math.round(at / step) % labelEvery === 0 && x + pen.measureText(label).width / 2 < right;
      if (fits) this.text(label, x, camera.height + 15, "center");
    }
    for (const [at, label] of rows) {
      const [, y] = camera.toPixel([0, at - centre[1]]);
      this.line([[camera.left, y], [right, y]], "--grid");
      // A label too long for the margin goes inside.
      if (widest(rows) > camera.left - 20) this.text(label, camera.left + 4, y - 3, "left");
      else if (y > 6) this.text(label, camera.left - 5, y + 4, "right");
    }
    pen.strokeStyle = this.colour("--border");
    pen.strokeRect(camera.left + 0.5, 0.5, camera.width - 1, camera.height - 1);
    this.text(`${data.axes[0]} (${data.unit})`, camera.left + camera.width / 2, camera.height + 31, "center");
    pen.save();
    pen.rotate(-Math.PI / 2);
    this.text(`${data.axes[1]} (${data.unit})`, -camera.height / 2, 11, "center");
    pen.restore();
  }

  drawScenery() {
    this.pen.fillStyle = this.colour("--scenery");
    for (const corners of data.stage.blocks) {
      const [[x0, y0], [x1, y1]] = corners.map((corner) => this.camera.toPixel(corner));
      const [width, height] = [x1 - x0, y1 - y0].map((side) => Math.max(Math.abs(side), 1));
      this.pen.fillRect(Math.min(x0, x1), Math.min(y0, y1), width, height);
    }
  }

  drawRange({ viewer, range }) {
    const radius = Math.min(range * this.camera.scale, 1e7);
    const pen = this.circle(this.camera.toPixel(viewer), radius, "--muted", 1.5);
    pen.save();
    // Dashing a circle far larger than the canvas takes seconds.
    if (radius < 5000) pen.setLineDash([6, 4]);
    pen.stroke();
    pen.globalAlpha = 0.07;
    pen.fill();
    pen.restore();
  }

  drawTrails(frames, index) {
    const { tick, actors } = frames[index];
    const trails = new Map(actors.map((actor) => [actor.identity, []]));
    const first = Math.max(index - MOST_TRAIL_POINTS / Math.max(actors.length, 1), 0);
    for (let at = index; at >= first && tick - frames[at].tick <= TRAIL_SECONDS * data.tickRate; at--) {
      for (const { identity, truth, seen } of frames[at].actors) {
        trails.get(identity)?.push(this.camera.toPixel(truth ?? seen));
      }
    }
    this.pen.globalAlpha = 0.3;
    for (const [identity, points] of trails) this.line(points, identity.colour, 1.5);
    this.pen.globalAlpha = 1;
  }

  drawActors(actors) {
    const { camera } = this;
    const radius = clamp((90 * Math.sqrt(camera.zoom)) / Math.sqrt(actors.length), 3.5, 7);
    for (const { identity, truth, seen } of actors) {
      const [ring, dot] = [truth, seen].map((point) => point && camera.toPixel(point));
      if (ring && dot) this.line([ring, dot], "--ink");
      this.pen.globalAlpha = dot ? 1 : 0.5;
      if (ring) this.circle(ring, radius, identity.colour, radius / 4.5).stroke();
      this.pen.globalAlpha = 1;
      if (dot) this.circle(dot, radius * 0.58, identity.colour).fill();
      if (identity === camera.followed) {
        const [x, y] = ring ?? dot;
        this.text(identity.name, x + radius + 5, y - radius, "left", "--ink");
      }
    }
  }

  drawViewer(viewer) {
    const [x, y] = this.camera.toPixel(viewer);
    this.line([[x, y - 12], [x + 12, y], [x, y + 12], [x - 12, y], [x, y - 12], [x + 12, y]], "--ink", 2);
  }

  /** A ring marks it too, because most corrections are shorter than a pixel. */
  drawCorrection(from, to) {
    const [start, end] = [from, to].map((point) => this.camera.toPixel(point));
    this.line([start, end], "--alarm", 2.5);
    this.circle(start, 2.5, "--alarm").fill();
    this.circle(end, 15, "--alarm", 2).stroke();
  }
}
