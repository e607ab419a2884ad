// The playback's clock, its controls and the words around it.

const CORRECTION_SECONDS = 0.7;

const fullName = ({ name, type }) => `${name} (${type})`;

/** Of the things that have an error, the one with the largest. */
const furthestOff = (things) => things.reduce((worst, it) => (it.error > (worst?.error ?? 0) ? it : worst), null);

class Playback {
  /** `onShow` is given the tick of each frame that is shown. */
  constructor(frames, onShow) {
    const canvas = byId("scene");
    const anyActor = (test) => frames.some((frame) => frame.actors.some(test));
    this.frames = frames;
    this.onShow = onShow;
    this.hasTruth = anyActor((actor) => actor.truth);
    this.hasView = anyActor((actor) => actor.seen);
    this.camera = new Camera(canvas);
    this.scene = new Scene(canvas, this.camera);
    this.index = 0;
    this.animation = null;

    byId("playback").hidden = false;
    this.camera.listen(() => this.frame, () => this.draw());
    this.refreshTooltip = onHover(canvas, (pixel) => this.describe(this.camera.pick(this.frame.actors, pixel)));
    this.setUpControls();
    this.explain();
  }

  get frame() {
    return this.frames[this.index];
  }

  setUpControls() {
    const { frames } = this;
    const last = frames.length - 1;
    Object.assign(byId("slider"), { max: last, disabled: last === 0 });
    byId("slider").oninput = (event) => this.jump(Number(event.target.value));
    byId("play").disabled = last === 0;
    byId("play").onclick = () => (this.animation === null ? this.play() : this.pause());
    byId("follow").hidden = !frames.some((frame) => frame.viewer);
    // The slider must not change its length under the pointer as the clock's text grows.
    byId("clock").style.minWidth = `${moment(frames[last].tick).length}ch`;

    // Frames that are far apart need more than real time to look like motion.
    const natural = 4 ** Math.max(Math.ceil(Math.log2((2 * data.playback.ticksPerFrame) / data.tickRate) / 2), 0);
    for (const factor of [1 / 4, 1, 4, 16]) {
      byId("speed").add(new Option(`${number(natural * factor)}×`, natural * factor, false, factor === 1));
    }

    const worst = furthestOff(frames.map((frame, index) => ({ ...furthestOff(frame.actors), index })));
    byId("worst").hidden = !worst;
    byId("worst").onclick = () => {
      this.pause();
      this.camera.closeIn(worst.identity, 6 * worst.error);
      this.jump(worst.index);
    };

    const stops = data.corrections.kept.map(([tick]) => this.firstFrom(tick));
    const d = stops.map((index) => `M${(1000 * index) / Math.max(last, 1)},0v1`).join("");
    addShape(byId("correction-marks"), "path", { d });
    byId("next-correction").hidden = stops.length === 0;
    byId("next-correction").onclick = () => this.jump(stops.find((index) => index > this.index) ?? stops[0]);
  }

  /** The index of the first frame at or after `tick`, or else of the last frame. */
  firstFrom(tick) {
    let [low, high] = [0, this.frames.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.frames[middle].tick < tick) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  seek(tick) {
    this.jump(this.firstFrom(tick));
  }

  /** Goes to a frame, and plays on from there if it was playing. */
  jump(index) {
    this.index = index;
    this.playhead = this.frame.tick;
    this.draw();
  }

  play() {
    const last = this.frames.length - 1;
    if (this.index === last) this.jump(0);
    let before = null;
    const advance = (now) => {
      // A tab in the background gets no frames, and should not leap when it comes back.
      const seconds = Math.min((now - (before ?? now)) / 1000, 0.25);
      before = now;
      this.playhead += seconds * data.tickRate * Number(byId("speed").value);
      const shown = this.index;
      while (this.index < last && this.frames[this.index + 1].tick <= this.playhead) this.index++;
      if (this.index !== shown) this.draw();
      if (this.index === last) this.pause();
      else this.animation = requestAnimationFrame(advance);
    };
    this.animation = requestAnimationFrame(advance);
    byId("play").textContent = "Pause";
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = null;
    byId("play").textContent = "Play";
  }

  /** The corrections of the last moments, and all that no other frame would show. */
  recentCorrections() {
    const { frames, index, frame } = this;
    const since = Math.min(frame.tick - CORRECTION_SECONDS * data.tickRate, frames[index - 1]?.tick ?? -1);
    const until = index === frames.length - 1 ? Infinity : frame.tick;
    return data.corrections.kept.filter(([tick]) => tick > since && tick <= until);
  }

  draw() {
    const { tick, actors, population } = this.frame;
    const corrections = this.recentCorrections();
    this.scene.draw(this.frames, this.index, corrections);
    byId("slider").value = this.index;
    byId("slider").setAttribute("aria-valuetext", moment(tick));
    byId("clock").textContent = moment(tick);
    byId("follow").setAttribute("aria-pressed", this.camera.followed === VIEWER);

    const worst = furthestOff(actors);
    const outside = actors.filter(({ truth, seen }) => !this.camera.shows(truth ?? seen)).length;
    const jump = largest(corrections.map(([, from, to]) => apart(from, to)));
    setNote("population", [
      `${population > actors.length ? `${number(actors.length)} of ` : ""}${counted(population, "actor")}.`,
      this.hasTruth && this.hasView && `The client has ${number(actors.filter((actor) => actor.seen).length)} of these.`,
      outside > 0 && `Out of view: ${number(outside)}.`,
      worst && `Furthest off: ${fullName(worst.identity)}, by ${distance(worst.error)}.`,
      corrections.length > 0 && `Corrected by ${distance(jump)}.`,
    ]);
    this.refreshTooltip();
    this.onShow(tick);
  }

  describe(actor) {
    if (!actor) return null;
    const { identity, truth, seen, error } = actor;
    const place = (point) => point.map((at, axis) => `${data.axes[axis]} ${number(at + data.stage.centre[axis], 5)}`).join(", ");
    return [
      fullName(identity),
      this.hasTruth && (truth ? `Server: ${place(truth)}` : "The server no longer has it"),
      this.hasView && (seen ? `Client: ${place(seen)}` : "The client does not have it"),
      error !== null && `Off by ${distance(error)}, from above`,
    ];
  }

  explain() {
    const { frames } = this;
    const { ticksPerFrame, labels, nearActors, undrawable } = data.playback;
    const { blocks, blockCount } = data.stage;
    const { count, kept } = data.corrections;
    const hasViewer = frames.some((frame) => frame.viewer);
    const key = (applies, ...entry) => applies && addKey("marks-legend", ...entry);
    key(this.hasTruth, "ring", "--muted", "Server's truth");
    key(this.hasView, "dot", "--muted", "Client's view");
    key(this.hasTruth && this.hasView, "line", "--ink", "Error");
    key(hasViewer, "diamond", "--ink", "The client");
    key(frames.some((frame) => frame.range), "dashes", "--muted", "Relevancy range");
    key(kept.length > 0, "ring", "--alarm", "Correction");
    key(blocks.length > 0, "area", "--scenery", "Scenery");
    for (const type of colouredTypes) addKey("types-legend", "dot", typeColour(type), type);
    if (labels.some(([type]) => !colouredTypes.includes(type))) addKey("types-legend", "dot", "--type-other", "Other types");

    const crowded = frames.find((frame) => frame.population > frame.actors.length);
    setNote("playback-note", [
      "Point at an actor for its name, and click to follow it. Drag to pan; Ctrl and the wheel zoom.",
      ticksPerFrame > 1 && `To keep this file small, it holds one tick in ${number(ticksPerFrame)}.`,
      crowded &&
        `A frame holds at most ${number(crowded.actors.length)} actors: ` +
          `${hasViewer ? `the ${nearActors} nearest the client, and ` : ""}a sample of each common type.`,
      kept.length < count && `The largest ${number(kept.length)} of ${counted(count, "correction")} are shown.`,
      blocks.length < blockCount && `Of the scenery, ${number(blocks.length)} of ${number(blockCount)} boxes are shown.`,
      undrawable > 0 && `Not drawn: ${counted(undrawable, "position")}, too large or not finite.`,
    ]);
  }
}
