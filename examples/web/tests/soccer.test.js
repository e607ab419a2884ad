// Two pages and a native client play one match.
//
// HIDDEN_SECONDS sets how long a tab is hidden.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isFirefox, launch, open, run, serve, sleep, text, until } from "./harness.js";

const HIDDEN_SECONDS = Number(process.env.HIDDEN_SECONDS ?? 300);

// Keeps the page's connections within the test's reach, and notes each status that it shows.
function watch() {
  window.connections = [];
  for (const name of ["WebSocket", "WebTransport"]) {
    window[name] = class extends window[name] {
      constructor(...args) {
        super(...args);
        connections.push(this);
      }
    };
  }
  window.statuses = new Set();
  new MutationObserver(() => statuses.add(document.getElementById("status-title")?.textContent)).observe(document, {
    subtree: true,
    childList: true,
  });
}

const view = (page) => page.evaluate(async () => (await import("./main.js")).view);
const ownCar = async (page) => (await view(page))?.pieces.find((piece) => piece.isOwn);
const status = (page) => page.$eval("#status", (element) => (element.hidden ? "" : element.textContent));
const figure = async (page, id) => parseInt((await text(page, id)).replace(",", ""));
const playing = (page) => until("a page to play", async () => !(await status(page)) && ownCar(page), 60);

const slide = (page, id, value) =>
  page.$eval(id, (slider, value) => Object.assign(slider, { value }).dispatchEvent(new Event("input")), value);

// Presses the jump key while the car stands on the floor, and counts the frames until it is drawn higher.
async function framesUntilJump(page) {
  // A stall of a busy machine looks like a slow link for some seconds, on which inputs are delayed.
  const isReady = async () => {
    const { phase, inputDelayMs } = await view(page);
    return phase === "Play" && inputDelayMs === 0 && (await ownCar(page)).position[1] < 0.51;
  };
  await until("the car to stand", isReady, 60);
  await page.evaluate(async () => {
    const main = await import("./main.js");
    const height = () => main.view.pieces.find((piece) => piece.isOwn).position[1];
    window.counted = new Promise((resolve) => addEventListener("keydown", resolve, { once: true })).then(async () => {
      for (let frames = 1, before = height(); ; frames++) {
        await new Promise(requestAnimationFrame);
        if (height() > before + 0.001 || frames === 60) return frames;
      }
    });
  });
  await page.keyboard.press(" ");
  const frames = await page.evaluate(() => counted);
  await sleep(300);
  return frames;
}

async function printedWorld(program) {
  const before = program.lines.length;
  program.child.stdin.write("world\n");
  return until("a world", () => program.lines.slice(before).find((line) => line.startsWith("world")));
}

test("a match", async (t) => {
  let server = await serve(t, "soccer-web", "--port", "0");
  const native = run(t, "soccer-web", ...(await server.line(/join \S+ \S+/))[0].split(" "));
  const browser = await launch(t);
  const hostileName = "<img src=x onerror=a()>";
  const first = await open(browser, `${server.url}?name=Ada`, watch);
  const second = await open(browser, `${server.url}?only=WebSocket&name=${encodeURIComponent(hostileName)}`, watch);
  const pages = [first, second];

  await t.test("has a page on each transport and a native client, whose names stay text", async () => {
    await Promise.all(pages.map(playing));
    assert.deepEqual([await text(first, "#protocol"), await text(second, "#protocol")], ["WebTransport", "WebSocket"]);
    const names = async () => (await view(first)).pieces.flatMap((piece) => piece.name ?? []).sort();
    await until("three names", async () => (await names()).length === 3);
    assert.deepEqual(await names(), [hostileName, "Ada", "Native"]);
    assert.equal(await first.$("img"), null);
  });

  await t.test("adds few bytes to a packet on each transport", async () => {
    for (const page of pages) await until("a figure", async () => (await figure(page, "#down")) > 0);
    const counts = async () => {
      const before = server.lines.length;
      server.child.stdin.write("bytes\n");
      await until("three counts", () => server.lines.length >= before + 3);
      return server.lines.slice(before).map((line) => line.split(" down: "));
    };
    const [before, , after] = [await counts(), await sleep(10_000), await counts()];
    for (const [at, [client, text]] of after.entries()) {
      const grown = text.match(/\d+/g).map((count, index) => count - before[at][1].match(/\d+/g)[index]);
      const [down, up] = [grown[2] / grown[0], grown[5] / grown[3]];
      const name = server.lines.find((line) => line.startsWith(`${client} has taken`)).split(" as ")[1];
      t.diagnostic(`${name}: ${down.toFixed(1)} bytes more down and ${up.toFixed(1)} up; ${grown[0]} and ${grown[3]} packets`);
      assert(down < 40);
    }
  });

  await t.test("moves the car in the frame after a key, with 60 ms of delay and 2% loss", async () => {
    for (const page of pages) {
      await slide(page, "#delay", 60);
      await slide(page, "#loss", 2);
      await until("the ping to rise", async () => (await figure(page, "#ping")) >= 60);
      await sleep(2000);
      const frames = [];
      while (frames.length < 7) frames.push(await framesUntilJump(page));
      const shown = await page.$eval("dl", (figures) => figures.innerText.replaceAll("\n", " "));
      t.diagnostic(`frames from a key to the jump: ${frames}; ${shown}`);
      // A frame may be too short to have a tick, and a kick-off holds the cars.
      assert.equal(frames.sort((a, b) => a - b)[3], 1);
      assert((await figure(page, "#down")) > 100 && (await figure(page, "#up")) > 100);
    }
  });

  await t.test("drives the car on the server too", async () => {
    const { number, ghost } = await ownCar(first);
    await first.keyboard.down("KeyW");
    await first.keyboard.down("KeyD");
    // Only steering turns a car by this much without a kick-off, so the other page must see it face both ways.
    const turned = new Set();
    await until("the other page to see the car turn", async () => {
      const { rotation } = (await view(second)).pieces.find((piece) => piece.number === number).ghost;
      return turned.add(Math.round(Math.abs(rotation[3]) * 8)).size >= 8;
    });
    assert.notDeepEqual((await ownCar(first)).ghost.position, ghost.position);
    await first.keyboard.up("KeyW");
    await first.keyboard.up("KeyD");
  });

  await t.test("gives a page whose connection is cut the same car again", async () => {
    for (const page of pages) {
      const { number } = await ownCar(page);
      await page.evaluate(() => connections.forEach((connection) => connection.close()));
      await until("the page to say so", () => page.evaluate(() => statuses.has("Cut off")));
      await server.line(new RegExp(`has resumed car ${number}`));
      assert.equal((await playing(page)).number, number);
    }
  });

  await t.test(`keeps tabs that are hidden for ${HIDDEN_SECONDS} s, which then catch up at once`, async () => {
    const logged = server.lines.length;
    for (const page of pages) {
      // Firefox opens a tab in the window that was last in front.
      await page.bringToFront();
      await (await page.browserContext().newPage()).bringToFront();
      await until("the tab to be hidden", () => page.evaluate(() => document.hidden));
      await page.evaluate(async () => {
        const main = await import("./main.js");
        const ball = () => String(main.view.pieces.find((piece) => piece.number === null).ghost.position);
        const isShown = new Promise((resolve) => document.addEventListener("visibilitychange", resolve));
        window.hiddenView = main.view;
        window.caughtUp = isShown.then(async () => {
          const start = performance.now();
          // What was on its way when the tab was hidden comes in the first frame. All after that is new.
          await new Promise(requestAnimationFrame);
          for (const old = ball(); ball() === old; ) await new Promise(requestAnimationFrame);
          return Math.round(performance.now() - start);
        });
      });
    }
    await sleep(HIDDEN_SECONDS * 1000);
    for (const page of pages) {
      // Firefox still gives a hidden tab a frame now and then.
      const hasPaused = await page.evaluate(async () => (await import("./main.js")).view === hiddenView);
      assert(hasPaused || isFirefox, "it has run frames");
      await page.bringToFront();
      const milliseconds = await page.evaluate(() => caughtUp);
      t.diagnostic(`the present world came after ${milliseconds} ms, with 60 ms of delay`);
      assert(milliseconds < 3000);
      await playing(page);
      await sleep(2000);
      assert.equal(Math.min(await framesUntilJump(page), await framesUntilJump(page), await framesUntilJump(page)), 1);
    }
    assert.deepEqual(server.lines.slice(logged), []);
  });

  await t.test("ends with the server's world on all three clients", async () => {
    server.child.stdin.write("stop\n");
    const world = await printedWorld(server);
    assert.equal(world.match(/Piece/g).length, 7);
    await until("the native client's world", async () => (await printedWorld(native)) === world);
    for (const page of pages) {
      const seen = () => page.evaluate(async () => (await import("./main.js")).game.world());
      await until("a page's world", async () => (await seen()) === world);
    }
  });

  await t.test("says that the server has gone or is full, and joins a new one by itself", async () => {
    server.child.stdin.write("quit\n");
    await Promise.all(pages.map((page) => until("the reason", async () => /was shut down/.test(await status(page)))));
    await until("the server to end", () => server.child.exitCode === 0);

    server = await serve(t, "soccer-web", "--port", new URL(server.url).port, "--cars", "1");
    const refused = await until("a refusal", async () => {
      for (const page of pages) if (/Refused Every car is taken/.test(await status(page))) return page;
    });
    const other = pages.find((page) => page !== refused);
    await playing(other);
    await other.close();
    await playing(refused);
  });

  assert.deepEqual(pages.flatMap((page) => page.errors), []);
});
