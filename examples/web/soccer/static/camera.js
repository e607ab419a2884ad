// A fixed camera above the near side line. X runs to the right, Y up, and Z toward the viewer.

const TILT = 0.82;
const DISTANCE = 92;

export const EYE = [0, DISTANCE * Math.sin(TILT), DISTANCE * Math.cos(TILT)];

export const add = (a, b) => a.map((value, at) => value + b[at]);
export const scale = (a, factor) => a.map((value) => value * factor);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

// Turns a vector by a quaternion.
export function rotate([x, y, z, w], vector) {
  const twice = scale(cross([x, y, z], vector), 2);
  return add(add(vector, scale(twice, w)), cross([x, y, z], twice));
}

export const depth = ([, y, z]) => DISTANCE - y * Math.sin(TILT) - z * Math.cos(TILT);

export class Camera {
  // Fits the pitch into a picture of this size, below the score.
  constructor(width, height) {
    this.focus = DISTANCE * Math.min(width / 84, (height - 70) / 38);
    this.centre = [width / 2, height / 2 + 35 - (1.6 * this.focus) / DISTANCE];
  }

  // The pixels that a metre takes at a point.
  metre(point) {
    return this.focus / depth(point);
  }

  project(point) {
    const up = point[1] * Math.cos(TILT) - point[2] * Math.sin(TILT);
    return [this.centre[0] + point[0] * this.metre(point), this.centre[1] - up * this.metre(point)];
  }
}
