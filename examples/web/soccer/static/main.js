// Joins the match, runs a frame for each of the display's, and joins again when the connection ends.

import init, { Game, sizes } from "./game.js";
import { takeControls } from "./keys.js";
import { Scene } from "./scene.js";

const REJOIN_DELAY_MS = 1500;

const element = (id) => document.getElementById(id);

// Names and reasons come from others, so all that is shown goes in as text.
function show(id, text) {
  if (element(id).textContent !== String(text)) element(id).textContent = text;
}

function showStatus(title, detail = "") {
  element("status").hidden = !title;
  show("status-title", title);
  show("status-detail", detail);
}

// The connection while there is one, and what its last frame showed.
export let game, view;
// With this, a new connection gets the same car.
let ticket;
// The counts at the start of the second that is being measured.
let counted;

async function join() {
  try {
    // The server's hashes change every few days, and when it restarts.
    const { address, hashes } = await (await fetch("server.json")).json();
    game = new Game(address, hashes, element("only").value, element("name").value, ticket);
    counted = undefined;
    applySliders();
    showStatus("Connecting", `to ${address}`);
  } catch (error) {
    joinLater({ title: "Cannot reach the server", detail: error.message });
  }
}

function dropGame() {
  ticket = game?.ticket() ?? ticket;
  game?.free();
  game = undefined;
  for (const id of ["protocol", "ping", "input-delay", "down", "up", "corrections"]) show(id, "–");
  show("phase", "");
}

function joinLater({ title, detail }) {
  dropGame();
  showStatus(title, `${detail[0].toUpperCase()}${detail.slice(1)}. Trying again…`);
  setTimeout(join, REJOIN_DELAY_MS);
}

function applySliders() {
  const [delay, loss] = [element("delay").valueAsNumber, element("loss").valueAsNumber];
  show("delay-value", `${delay} ms`);
  show("loss-value", `${loss}%`);
  game?.simulate(delay, loss / 100);
}

function showFigures(time) {
  show("blue", view.score[0]);
  show("orange", view.score[1]);
  show("phase", { Celebration: "Goal!", Countdown: "Get ready" }[view.phase] ?? "");
  show("protocol", view.protocol);

  counted ??= { ...view, time };
  const seconds = (time - counted.time) / 1000;
  if (seconds < 1) return;
  const rate = (count) => (view[count] - counted[count]) / seconds;
  show("ping", view.pingMs === null ? "–" : `${Math.round(view.pingMs)} ms`);
  show("input-delay", `${Math.round(view.inputDelayMs)} ms`);
  show("down", `${Math.round(rate("bytesDown")).toLocaleString("en")} B/s`);
  show("up", `${Math.round(rate("bytesUp")).toLocaleString("en")} B/s`);
  show("corrections", `${Math.round(rate("corrections"))} /s`);
  counted = { ...view, time };
}

function play(time) {
  const controls = takeControls();
  if (!game) return;
  game.drive(...controls);
  const next = JSON.parse(game.frame());
  if (next.ended) {
    joinLater(next.ended);
  } else if (next.isJoined) {
    view = next;
    showStatus("");
    showFigures(time);
  }
}

try {
  await init();
} catch (error) {
  showStatus("Cannot load the game", error.message);
  throw error;
}
const scene = new Scene(element("pitch"), JSON.parse(sizes()));

// The address may preset any control, as in `?name=Ada&only=WebSocket&delay=100&ghosts`.
for (const [id, value] of new URLSearchParams(location.search)) {
  Object.assign(document.forms[0].elements.namedItem(id) ?? {}, { value, checked: true });
}
element("delay").oninput = element("loss").oninput = applySliders;
element("cut").onclick = () => game?.cut();
element("name").onchange = element("only").onchange = () => {
  if (!game) return;
  dropGame();
  join();
};
// After a click on a control the keys drive again. Those who tab through the controls keep their place.
document.forms[0].onclick = ({ target, detail }) => detail > 0 && !target.matches("#name, #only, option, label") && target.blur();
document.forms[0].onchange = ({ target }) => target.matches("#name, #only") && target.blur();
document.forms[0].onsubmit = (event) => event.preventDefault();
addEventListener("pagehide", () => game?.leave());

applySliders();
join();
requestAnimationFrame(function frame(time) {
  requestAnimationFrame(frame);
  try {
    play(time);
  } catch (error) {
    console.error(error);
    joinLater({ title: "Something went wrong", detail: error.message });
  }
  scene.draw(view, element("ghosts").checked, time);
});
