// Draws a frame: the pitch, and on it the cars and the ball, from the back to the front.

import { EYE, add, cross, depth, dot, rotate, scale } from "./camera.js";
import { Pen, closed, ring, teamColour } from "./pen.js";
import { drawPitch } from "./pitch.js";

const LIGHT = [-0.35, 0.85, 0.4];
const GHOST = "#ffffffc0";
const FLASH_MS = 250;

// The ball's patches are at the corners of an icosahedron.
const PATCHES = [0.526, -0.526].flatMap((a) => [0.851, -0.851].flatMap((b) => [[0, a, b], [a, b, 0], [b, 0, a]]));

export class Scene {
  #canvas;
  #sizes;
  #pen;
  #background = document.createElement("canvas");
  #lastHit = -Infinity;
  #lastView;

  constructor(canvas, sizes) {
    this.#canvas = canvas;
    this.#sizes = sizes;
    new ResizeObserver(() => (this.#pen = undefined)).observe(canvas);
  }

  draw(view, hasGhosts, time) {
    const size = [this.#canvas.clientWidth, this.#canvas.clientHeight];
    if (!this.#pen) {
      drawPitch(new Pen(this.#background, ...size, devicePixelRatio), this.#sizes);
      this.#pen = new Pen(this.#canvas, ...size, devicePixelRatio);
    }
    this.#pen.context.clearRect(0, 0, ...size);
    this.#pen.context.drawImage(this.#background, 0, 0, ...size);
    if (!view) return;
    if (view.wasBallHit && view !== this.#lastView) this.#lastHit = time;
    this.#lastView = view;

    const pieces = view.pieces.toSorted((a, b) => depth(b.position) - depth(a.position));
    pieces.forEach((piece) => this.#drawShadow(piece));
    if (hasGhosts) pieces.forEach((piece) => this.#drawGhost(piece));
    pieces.forEach((piece) => (piece.number === null ? this.#drawBall(piece, time) : this.#drawCar(piece, time)));
    pieces.filter((piece) => piece.name !== null).forEach((car) => this.#drawName(car, view.boost));
  }

  // A point of a car, where -1 and 1 are the ends of its box.
  #onCar({ position, rotation }, point) {
    return add(position, rotate(rotation, point.map((value, at) => value * this.#sizes.carHalfSize[at])));
  }

  // The faces that the camera sees of a part of a car. Its top is `slope` shorter at each end.
  #faces(car, [back, front], [low, high], [left, right], slope = 0) {
    const level = (y, inset) =>
      [[back + inset, left], [back + inset, right], [front - inset, right], [front - inset, left]]
        .map(([x, z]) => this.#onCar(car, [x, y, z]));
    const [bottom, top] = [level(low, 0), level(high, slope)];
    const sides = [0, 1, 2, 3].map((at) => [bottom[at], bottom[(at + 1) % 4], top[(at + 1) % 4], top[at]]);
    return [...sides, top].flatMap((points) => {
      const [a, b, c] = points;
      const normal = cross(add(b, scale(a, -1)), add(c, scale(b, -1)));
      const light = dot(normal, LIGHT) / Math.hypot(...normal);
      return dot(normal, add(EYE, scale(a, -1))) > 0 ? [{ points, light, isTop: points === top }] : [];
    });
  }

  #drawShadow(piece) {
    const [x, , z] = piece.position;
    const corners = [[1.1, 1.2], [1.1, -1.2], [-1.1, -1.2], [-1.1, 1.2]].map(([along, across]) => {
      const [x, , z] = this.#onCar(piece, [along, 0, across]);
      return [x + 0.15, 0, z + 0.1];
    });
    this.#pen.fill("#00000050", piece.number === null ? ring(x, z, this.#sizes.ballRadius) : corners);
    if (piece.isOwn) this.#pen.stroke("#d9ffe9", 2, ring(x, z, 2.3));
  }

  #drawGhost({ number, ghost }) {
    const pen = this.#pen;
    if (number === null) {
      pen.disc(ghost.position, this.#sizes.ballRadius);
      pen.fill("#ffffff24");
      return pen.stroke(GHOST, 1);
    }
    for (const { points } of this.#faces(ghost, [-1, 1], [-1, 1], [-1, 1])) {
      pen.fill(teamColour(number % 2, 70, 0.22), closed(points));
      pen.stroke(GHOST, 1);
    }
  }

  #drawCar(car, time) {
    const [pen, team] = [this.#pen, car.number % 2];
    const part = (colour, ...box) => this.#faces(car, ...box).forEach((face) => pen.fill(colour(face), face.points));
    const paint = ({ light }) => teamColour(team, 42 + 20 * light);
    if (car.isBoosting) {
      const flame = (length, width) =>
        [[-1, 0, -width], [-1, 0, width], [-1 - length, 0, 0]].map((point) => this.#onCar(car, point));
      const length = 1.9 + 0.3 * Math.sin(time / 18 + car.number);
      pen.fill("#ffb52ec0", flame(length, 0.7));
      pen.fill("#fff6d0", flame(length / 2, 0.4));
    }
    for (const axle of [-0.6, 0.6]) part(() => "#11151c", [axle - 0.24, axle + 0.24], [-1, 0], [-1.14, 1.14]);
    part(paint, [-1, 1], [-0.55, 0.35], [-0.92, 0.92], 0.04);
    for (const side of [-0.8, 0.35]) part(() => "#fff8d8", [0.8, 0.98], [0.3, 0.4], [side, side + 0.45]);
    part((face) => (face.isTop ? teamColour(team, 70) : "#12233a"), [-0.78, 0.42], [0.35, 1.2], [-0.74, 0.74], 0.24);
  }

  #drawBall({ position, rotation }, time) {
    const [pen, radius] = [this.#pen, this.#sizes.ballRadius];
    const flash = (time - this.#lastHit) / FLASH_MS;
    if (flash < 1) {
      pen.disc(position, radius * (1.2 + flash));
      pen.stroke(`rgb(255 255 255 / ${1 - flash})`, 3);
    }
    pen.context.save();
    pen.disc(position, radius);
    pen.fill("#f8fafc");
    pen.context.clip();
    for (const patch of PATCHES.map((patch) => rotate(rotation, patch))) {
      if (dot(patch, add(EYE, scale(position, -1))) > 0) {
        pen.disc(add(position, scale(patch, radius)), radius * 0.27);
        pen.fill("#1c2533");
      }
    }
    const [[x, y], size] = [pen.camera.project(position), radius * pen.camera.metre(position)];
    const shade = pen.context.createRadialGradient(x - size / 3, y - size / 3, size / 2, x, y, size * 1.2);
    shade.addColorStop(0, "#0000");
    shade.addColorStop(1, "#0008");
    pen.disc(position, radius);
    pen.fill(shade);
    pen.context.restore();
  }

  // A player's name above its car, and under the own one what is left of the boost.
  #drawName({ position, name, isAway, isOwn }, boost) {
    const { context, camera } = this.#pen;
    const [x, y] = camera.project(add(position, [0, 3.8, 0]));
    const text = isAway ? `${name} (away)` : name;
    Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center" });
    const width = Math.max(context.measureText(text).width, 30);
    context.beginPath();
    context.roundRect(x - width / 2 - 7, y - 15, width + 14, isOwn ? 26 : 20, 6);
    this.#pen.fill("#0b111bc8");
    context.fillStyle = isOwn ? "#6ee7a8" : "#eef3fa";
    context.fillText(text, x, y - 1);
    context.fillStyle = "#ffc94d";
    if (isOwn) context.fillRect(x - width / 2, y + 4, width * boost, 3);
  }
}
