// Draws shapes that are given in the world's metres on a canvas.

import { Camera } from "./camera.js";

export class Pen {
  constructor(canvas, width, height, density) {
    Object.assign(canvas, { width: width * density, height: height * density });
    this.context = canvas.getContext("2d");
    this.context.scale(density, density);
    this.context.lineJoin = "round";
    this.camera = new Camera(width, height);
  }

  path(points) {
    this.context.beginPath();
    points.forEach((point) => this.context.lineTo(...this.camera.project(point)));
  }

  // A ball's outline.
  disc(centre, radius) {
    this.context.beginPath();
    this.context.arc(...this.camera.project(centre), radius * this.camera.metre(centre), 0, 2 * Math.PI);
  }

  // These two paint the last shape, or that of `points`.
  fill(fillStyle, points) {
    if (points) this.path(points);
    Object.assign(this.context, { fillStyle }).fill();
  }

  stroke(strokeStyle, lineWidth, points) {
    if (points) this.path(points);
    Object.assign(this.context, { strokeStyle, lineWidth }).stroke();
  }
}

export const closed = (points) => [...points, points[0]];

// The points of a circle on the floor.
export function ring(x, z, radius) {
  const angles = Array.from({ length: 41 }, (_, step) => (step * Math.PI) / 20);
  return angles.map((angle) => [x + radius * Math.cos(angle), 0, z + radius * Math.sin(angle)]);
}

// The blue team's colour, or the orange one's.
export const teamColour = (team, lightness, alpha = 1) => `hsl(${team ? 27 : 215} 92% ${lightness}% / ${alpha})`;
