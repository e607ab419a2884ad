// The least page: its size, how it finds its way to the server, and whom each end trusts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { isFirefox, launch, open, serve, text, until } from "./harness.js";

const withoutWebTransport = () => delete window.WebTransport;
const withoutWebSocket = () => delete window.WebSocket;

// As on a network that drops UDP.
function withSilentWebTransport() {
  window.WebTransport = class {
    ready = new Promise(() => {});
    closed = new Promise(() => {});
    close() {}
  };
}

async function seesShipMove(page) {
  const first = await until("the page to show something", () => text(page, "#ships"));
  assert.match(first, /^\S+ \S+ 0.00$/);
  await until("the ship to move", async () => (await text(page, "#ships")) !== first);
  assert.match(await text(page, "#ships"), /^\S+ \S+ 0.00$/);
  assert.deepEqual(page.errors, []);
  await page.close();
}

test("the least page", async (t) => {
  const server = await serve(t, "least");
  const browser = await launch(t, "--host-resolver-rules=MAP other.test 127.0.0.1");

  await t.test("is the manual's sample, and takes at most 250 kB gzipped", async () => {
    const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
    assert(read("../../../docs/transport/browsers.md").includes(read("../least/src/page.rs")));

    const download = async (path) => Buffer.from(await (await fetch(server.url + path)).arrayBuffer());
    const [snippet] = (await download("game.js")).toString().match(/snippets\/\S+\.js/);
    const files = await Promise.all(["game_bg.wasm", "game.js", snippet].map(download));
    const sizes = files.map((file) => gzipSync(file, { level: 9 }).length);
    t.diagnostic(`gzipped: ${sizes[0]} bytes of WebAssembly, ${sizes[1] + sizes[2]} of JavaScript`);
    assert(sizes[0] + sizes[1] + sizes[2] <= 250_000);
  });

  await t.test("connects by WebTransport, to a self-signed certificate by its hash", async () =>
    seesShipMove(await open(browser, server.url, withoutWebSocket)));

  await t.test("falls back to a WebSocket if WebTransport is missing, or never answers", async () => {
    await seesShipMove(await open(browser, server.url, withoutWebTransport));
    await seesShipMove(await open(browser, server.url, withSilentWebTransport));
  });

  await t.test("refuses a certificate with another hash, and says so", async () => {
    const page = await open(browser, server.url, () => {
      delete window.WebSocket;
      const json = Response.prototype.json;
      Response.prototype.json = async function () {
        return { ...(await json.call(this)), hashes: ["0".repeat(64)] };
      };
    });
    assert.match(await until("an error", () => text(page, "#ships")), /the handshake failed: .*WebTransport: /);
  });

  await t.test("is turned away if it comes from another origin", { skip: isFirefox }, async () => {
    const page = await open(browser, server.url.replace("127.0.0.1", "other.test"));
    assert.match(await until("an error", () => text(page, "#ships")), /WebSocket: cannot connect/);
    await server.line(/the origin "http:\/\/other.test:\d+" is not allowed/);
  });
});

test("a chain from an authority serves WebTransport and WebSocket", { skip: isFirefox }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "tickwire-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const request = "openssl req -x509 -days 90 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
  const script = `${request} -subj /CN=root -keyout root.key -out root.pem
    ${request} -subj /CN=game -keyout game.key -out game.pem -CA root.pem -CAkey root.key \
      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false
    cat game.pem root.pem game.key > chain.pem`;
  execFileSync("bash", ["-ec", script], { cwd: folder, stdio: "pipe" });
  const server = await serve(t, "least", join(folder, "chain.pem"));

  // These flags stand in for an authority that the browser knows.
  const root = new X509Certificate(readFileSync(join(folder, "root.pem")));
  const key = createHash("sha256").update(root.publicKey.export({ type: "spki", format: "der" })).digest("base64");
  const browser = await launch(t, `--ignore-certificate-errors-spki-list=${key}`, "--webtransport-developer-mode");
  await seesShipMove(await open(browser, server.url, withoutWebSocket));
  await seesShipMove(await open(browser, server.url, withoutWebTransport));
});
