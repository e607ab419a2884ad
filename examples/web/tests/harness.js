// Starts the examples' programs and real browsers, all on loopback.

import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";

export { sleep };

const programs = process.env.PROGRAMS ?? new URL("../target/debug", import.meta.url).pathname;

// Runs an example until the test has ended. What it prints gathers in `lines`.
export function run(test, program, ...args) {
  const child = spawn(`${programs}/${program}`, args, { stdio: ["pipe", "pipe", "inherit"] });
  test.after(() => child.kill());
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const line = (pattern, seconds) =>
    until(`${program} to print ${pattern}`, () => lines.map((it) => it.match(pattern)).find(Boolean), seconds);
  return { child, lines, line };
}

// The same for a server, which first builds its page.
export async function serve(test, program, ...args) {
  const server = run(test, program, ...args);
  const [url] = await server.line(/http:\S+/, 900);
  return { ...server, url };
}

// BROWSER=firefox runs the tests in Firefox.
export const isFirefox = process.env.BROWSER === "firefox";

export async function launch(test, ...chromiumFlags) {
  const names = isFirefox ? "firefox firefox-esr" : "chromium chromium-browser";
  const executablePath = execFileSync("bash", ["-c", `type -p ${names} | head -1`], { encoding: "utf8" }).trim();
  const options = isFirefox
    ? { browser: "firefox" }
    : {
        args: ["--disable-gpu", "--disable-component-update", ...chromiumFlags].concat(
          process.getuid?.() === 0 ? ["--no-sandbox"] : [],
        ),
        // A hidden tab must be held back as a player's is.
        ignoreDefaultArgs: [
          "--disable-background-timer-throttling",
          "--disable-backgrounding-occluded-windows",
          "--disable-renderer-backgrounding",
        ],
      };
  const browser = await puppeteer.launch({ executablePath, defaultViewport: { width: 640, height: 480 }, ...options });
  test.after(() => browser.close());
  return browser;
}

// Opens a page in a window of its own, so that it stays visible. `prepare` runs in it before its scripts.
export async function open(browser, url, prepare = () => {}) {
  const page = await (await browser.createBrowserContext()).newPage({ type: "window" });
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  await page.evaluateOnNewDocument(prepare);
  await page.goto(url);
  return page;
}

export const text = (page, selector) => page.$eval(selector, (element) => element.textContent);

// Waits until `find` gives something, and returns that.
export async function until(what, find, seconds = 30) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(50)) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(`waited ${seconds} s for ${what}`);
}
