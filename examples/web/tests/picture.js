// Takes the README's picture of a match: `node picture.js FILE`.

import { test } from "node:test";
import { launch, open, serve, sleep, until } from "./harness.js";

test("the picture", async (t) => {
  const server = await serve(t, "soccer-web", "--port", "0");
  const browser = await launch(t);
  await open(browser, `${server.url}?name=Grace&only=WebSocket`);
  const page = await open(browser, `${server.url}?name=Ada&delay=80&loss=2&ghosts`);
  await page.setViewport({ width: 1280, height: 720 });
  const view = () => page.evaluate(async () => (await import("./main.js")).view);
  await until("a goal", async () => (await view())?.score.some(Boolean), 180);
  await until("a kick-off", async () => (await view()).phase === "Countdown");
  await page.keyboard.down("KeyW");
  await until("play", async () => (await view()).phase === "Play");
  await sleep(2200);
  await page.screenshot({ path: process.argv[2] });
});
