// Appended to a page by browser.rs. It uses the page as a reader would, through the DOM alone,
// and leaves its answer in an attribute for `--dump-dom` to print.
{
  const faults = [];
  addEventListener("error", (event) => faults.push(event.message));

  const one = (selector) => document.querySelector(selector);
  const texts = (selector) => [...document.querySelectorAll(selector)].map((it) => it.textContent);
  const box = (selector) => one(selector).getBoundingClientRect();
  const topOf = (selector) => box(selector).top;
  const isDrawn = (selector) => box(selector).width > 0;
  const scene = one("#scene");
  const pixels = () => scene.getContext("2d").getImageData(0, 0, scene.width, scene.height).data;

  /** Whether the playback has a solid pixel in the colour of a CSS variable. */
  const isPainted = (variable) => {
    const hex = getComputedStyle(scene).getPropertyValue(variable).match(/\w\w/g);
    const [wanted, all] = [hex.map((byte) => parseInt(byte, 16)), pixels()];
    const matches = (at) => wanted.every((byte, channel) => Math.abs(all[at + channel] - byte) < 4);
    return all.some((alpha, at) => at % 4 === 3 && alpha > 100 && matches(at - 3));
  };

  const state = () => ({
    clock: one("#clock").textContent,
    slider: one("#slider").value,
    button: one("#play").textContent,
    population: one("#population").textContent,
    cursor: one(".cursor").getAttribute("d"),
    picture: pixels().reduce((hash, byte) => (hash * 31 + byte) | 0, 0),
  });

  const press = (id) => (one(`#${id}`).click(), state());

  const slide = (value) => {
    one("#slider").value = value;
    one("#slider").dispatchEvent(new Event("input"));
    return state();
  };

  const clickChartAt = (selector) => {
    const { x, y, width } = box(selector);
    one("#bytes-chart").dispatchEvent(new PointerEvent("click", { clientX: x + width / 2, clientY: y }));
    return state();
  };

  /** The tooltip in the middle of the plot, which the axes push to the right and up. */
  const hoverOverCentre = () => {
    const { x, y, width, height } = box("#scene");
    const place = { clientX: x + (width + 62) / 2, clientY: y + (height - 36) / 2 };
    scene.dispatchEvent(new PointerEvent("pointermove", place));
    return one("#tooltip").innerText;
  };

  // Animation runs on the test's clock, so that no result depends on the machine's speed.
  let [now, pending] = [0, null];
  window.requestAnimationFrame = (callback) => ((pending = callback), 1);
  window.cancelAnimationFrame = () => (pending = null);
  const wait = (seconds) => {
    for (let step = 0; step <= seconds * 8; step++) {
      const callback = pending;
      pending = null;
      callback?.((now += 125));
    }
    return state();
  };

  let answer = null;
  try {
    answer = QUESTION;
  } catch (error) {
    faults.push(error.stack);
  }
  if (!document.body.dataset.drawn) faults.push("the page's script did not finish");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  faults.push(...(one("main").innerHTML.match(/.{0,40}(NaN|Infinity|undefined|null).{0,40}/g) ?? []));
  const json = new TextEncoder().encode(JSON.stringify({ answer, faults }));
  document.body.dataset.answer = btoa(String.fromCharCode(...json));
}
