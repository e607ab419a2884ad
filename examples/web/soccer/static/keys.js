// The keyboard, as a car's controls. Keys go by their places, so other layouts have them alike.

const ACTIONS = {
  KeyW: "forward",
  ArrowUp: "forward",
  KeyS: "back",
  ArrowDown: "back",
  KeyA: "left",
  ArrowLeft: "left",
  KeyD: "right",
  ArrowRight: "right",
  ShiftLeft: "boost",
  ShiftRight: "boost",
  Space: "jump",
};

const held = new Set();
// A key that went down and up again within one frame still counts for that frame.
const pressed = new Set();

addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (event.code in ACTIONS && !isShortcut && !event.target.closest?.("form")) {
    event.preventDefault();
    held.add(event.code);
    if (!event.repeat) pressed.add(event.code);
  }
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

// The throttle, the steering, the boost, and whether a jump was pressed since the last call.
export function takeControls() {
  const has = (codes, action) => [...codes].some((code) => ACTIONS[code] === action);
  const isOn = (action) => has(held, action) || has(pressed, action);
  const controls = [isOn("forward") - isOn("back"), isOn("right") - isOn("left"), isOn("boost"), has(pressed, "jump")];
  pressed.clear();
  return controls;
}
