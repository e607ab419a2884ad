// Which part of the stage the playback shows, and the pointer and buttons that change it.

/** Stands for the client's viewer where an actor's identity could. */
const VIEWER = Symbol("viewer");

const PICK_PIXELS = 14;
const DRAG_PIXELS = 4;

class Camera {
  constructor(canvas) {
    this.canvas = canvas;
    this.left = 62;
    this.fit();
  }

  fit() {
    this.focus = [0, 0];
    this.zoom = 1;
    this.followed = null;
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1 / 64, 4096);
  }

  /** Follows an actor or the viewer, showing `reach` on every side of it if that is given. */
  closeIn(followed, reach) {
    this.followed = followed;
    if (reach) this.zoomBy(Math.min(this.width, this.height) / (2 * reach * this.scale));
  }

  /** Takes the canvas's size, and moves to whatever is being followed. */
  aim({ viewer, actors }) {
    const { size, centre } = data.stage;
    this.width = Math.max(this.canvas.clientWidth - this.left, 1);
    this.height = Math.max(this.canvas.clientHeight - 36, 1);
    // A stage with no extent, or with less than its coordinates can resolve, still needs a scale.
    const least = Math.max(largest(size) / 1000 || 10, largest(centre.map(Math.abs)) * 1e-11, 1e-12);
    const [across, up] = size.map((side) => 1.08 * Math.max(side, least));
    this.scale = this.zoom * Math.min(this.width / across, this.height / up);
    const actor = actors.find(({ identity }) => identity === this.followed);
    this.focus = (this.followed === VIEWER ? viewer : (actor?.truth ?? actor?.seen)) ?? this.focus;
  }

  toPixel([x, y]) {
    return [
      this.left + this.width / 2 + (x - this.focus[0]) * this.scale,
      this.height / 2 - (y - this.focus[1]) * this.scale,
    ];
  }

  shows(point) {
    const [x, y] = this.toPixel(point);
    return x >= this.left && x <= this.left + this.width && y >= 0 && y <= this.height;
  }

  /** The actor whose ring or dot is nearest to a pixel, if any is near. */
  pick(actors, pixel) {
    let [best, nearest] = [null, PICK_PIXELS];
    for (const actor of actors) {
      for (const point of [actor.truth, actor.seen].filter(Boolean)) {
        const away = apart(this.toPixel(point), pixel);
        if (away < nearest) [best, nearest] = [actor, away];
      }
    }
    return best;
  }

  /** `frame` gives the frame on show, and `redraw` is called after each change. */
  listen(frame, redraw) {
    const { canvas } = this;
    const on = (target, type, change) =>
      target.addEventListener(type, (event) => change(event) !== false && redraw());
    on(byId("zoom-in"), "click", () => this.zoomBy(2));
    on(byId("zoom-out"), "click", () => this.zoomBy(1 / 2));
    on(byId("fit"), "click", () => this.fit());
    on(byId("follow"), "click", () => {
      if (this.followed === VIEWER) this.followed = null;
      else this.closeIn(VIEWER, 1.15 * frame().range);
    });
    // The plain wheel is left to scroll the page. A pinch on a touchpad comes with Ctrl set.
    on(canvas, "wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return false;
      event.preventDefault();
      const [pixel, middle, before] = [pointer(event, canvas), this.toPixel(this.focus), this.zoom];
      this.zoomBy(2 ** (clamp(-event.deltaY, -50, 50) / 100));
      const shift = (1 - before / this.zoom) / this.scale;
      this.focus = [this.focus[0] + (pixel[0] - middle[0]) * shift, this.focus[1] - (pixel[1] - middle[1]) * shift];
    });

    let grip = null;
    canvas.onpointerdown = (event) => (grip = { pixel: pointer(event, canvas), focus: this.focus, isDrag: false });
    on(window, "pointermove", (event) => {
      if (!event.buttons) grip = null;
      if (!grip) return false;
      const pixel = pointer(event, canvas);
      grip.isDrag ||= apart(pixel, grip.pixel) > DRAG_PIXELS;
      if (!grip.isDrag) return false;
      this.followed = null;
      const [right, down] = [0, 1].map((axis) => (pixel[axis] - grip.pixel[axis]) / this.scale);
      this.focus = [grip.focus[0] - right, grip.focus[1] + down];
    });
    on(canvas, "click", (event) => {
      if (!grip?.isDrag) this.followed = this.pick(frame().actors, pointer(event, canvas))?.identity ?? null;
    });
  }
}
