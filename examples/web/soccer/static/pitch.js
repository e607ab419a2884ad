// Draws what never moves: the grass, its lines, the walls and the goals.

import { closed, ring, teamColour } from "./pen.js";

const LINE = "#ffffffa0";
const BOARD_HEIGHT = 1.6;

export function drawPitch(pen, sizes) {
  const { halfLength: length, halfWidth: width, corner, goalHalfWidth: post } = sizes;
  // The wall of one half, from the far end of the centre line to the near one.
  const wall = (side) =>
    [[0, -width], [length - corner, -width], [length, corner - width], [length, -post]]
      .concat([[length, post], [length, width - corner], [length - corner, width], [0, width]])
      .map(([x, z]) => [side * x, 0, z]);
  const outline = [...wall(1), ...wall(-1).reverse()];

  pen.context.save();
  Object.assign(pen.context, { shadowColor: "#3ddc8440", shadowBlur: 70 });
  pen.fill("#24784a", outline);
  pen.context.shadowBlur = 0;
  pen.context.clip();
  for (let x = -length; x < length; x += length / 4) {
    pen.fill("#ffffff0d", floor(x, x + length / 8, width));
  }
  pen.context.restore();

  pen.stroke(LINE, 2, [[0, 0, -width], [0, 0, width]]);
  pen.stroke(LINE, 2, ring(0, 0, 6));
  pen.fill(LINE, ring(0, 0, 0.35));
  for (const [team, side] of [-1, 1].entries()) {
    pen.fill(teamColour(team, 55, 0.2), floor(side * length, side * (length - 8), post + 5));
    pen.stroke(LINE, 2);
    drawBoards(pen, wall(side).slice(0, 4), team);
    drawGoal(pen, sizes, side, team);
    drawBoards(pen, wall(side).slice(4), team);
  }
}

// A rectangle on the floor, across the pitch's long axis.
const floor = (from, to, half) => [[from, 0, -half], [to, 0, -half], [to, 0, half], [from, 0, half]];

const raised = (points, height) => points.map(([x, , z]) => [x, height, z]);

function drawBoards(pen, foot, team) {
  const top = raised(foot, BOARD_HEIGHT);
  for (let at = 1; at < foot.length; at++) {
    pen.fill(teamColour(team, 45, 0.32), [foot[at - 1], foot[at], top[at], top[at - 1]]);
  }
  pen.stroke(LINE, 1.5, foot);
  pen.stroke(teamColour(team, 62), 2.5, top);
}

function drawGoal(pen, { halfLength, goalHalfWidth: post, goalHeight: height, goalDepth }, side, team) {
  const [front, back] = [side * halfLength, side * (halfLength + goalDepth)];
  const foot = floor(front, back, post);
  const net = teamColour(team, 80, 0.3);
  pen.fill(teamColour(team, 24), foot);
  for (let y = 0; y <= height; y++) pen.stroke(net, 1, raised(foot, y));
  for (let z = -post; z <= post; z++) pen.stroke(net, 1, [[back, 0, z], [back, height, z], [front, height, z]]);
  for (let x = front; side * x <= side * back; x += side) {
    pen.stroke(net, 1, [[x, 0, -post], [x, height, -post], [x, height, post], [x, 0, post]]);
  }
  pen.stroke(teamColour(team, 62), 1.5, closed(raised(foot, height)));
  pen.stroke("#fff", 4, [[front, 0, -post], [front, height, -post], [front, height, post], [front, 0, post]]);
}
