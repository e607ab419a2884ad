// The browser's side of `BrowserTransport`. It turns promises and events into a state that Rust polls.

// How long WebTransport has to itself. A network that drops UDP gives no error for many seconds.
const FALLBACK_DELAY_MS = 1000;

// The most packets that wait for a page that is not running. The server stops sending long before.
const MAX_QUEUED = 4096;

// How long a datagram may wait for the browser's congestion control, before it is dropped as stale.
const MAX_DATAGRAM_AGE_MS = 100;

const WEBSOCKET_CODES = 4000;

export class Socket {
  // What `socket.rs` reads.
  isOpen = false;
  isWebSocket = false;
  hasEnded = false;
  closeCode = 0;
  failures = "";
  ageMs = 0;

  #queue = [];
  // The connections that are being tried, and then the one that opened first.
  #attempts = new Set();
  #link;
  // Starts the WebSocket, until that has been done.
  #fallBack;
  #timer;

  // `hashes` has 32 bytes for each. An empty URL is not tried.
  constructor(webTransportUrl, hashes, webSocketUrl) {
    if (webSocketUrl) {
      this.#fallBack = () => {
        this.#fallBack = undefined;
        this.#try("WebSocket", (link) => this.#openWebSocket(link, webSocketUrl));
      };
    }
    if (webTransportUrl) {
      this.#timer = setTimeout(() => this.#fallBack?.(), FALLBACK_DELAY_MS);
      this.#try("WebTransport", (link) => this.#openWebTransport(link, webTransportUrl, hashes));
    } else {
      this.#fallBack();
    }
  }

  // The oldest packet that has arrived. It sets `ageMs` to how long ago that was.
  next() {
    const [packet, time] = this.#queue.shift() ?? [];
    this.ageMs = performance.now() - time;
    return packet;
  }

  // `packet` is a view of Rust's memory, so it is copied.
  send(packet) {
    this.#link?.send(packet.slice());
  }

  get isBackedUp() {
    return this.#link?.isBackedUp() ?? false;
  }

  get maxPacket() {
    return this.#link?.maxPacket() ?? 0;
  }

  close() {
    this.#stopTrying();
    this.#link?.close();
    this.#link = undefined;
    this.hasEnded = true;
  }

  // Runs `open`, which fills in a link, and returns its close code once it has ended.
  async #try(name, open) {
    const link = { close() {} };
    this.#attempts.add(link);
    let failure = "closed";
    try {
      const code = await open(link);
      if (link === this.#link) this.closeCode = code;
    } catch (error) {
      failure = error?.message ?? error;
    }
    if (link === this.#link) {
      this.#link = undefined;
      this.hasEnded = true;
    } else if (this.#attempts.delete(link)) {
      this.failures += `${this.failures && "; "}${name}: ${failure}`;
      this.#fallBack?.();
      this.hasEnded = this.#attempts.size === 0;
    }
  }

  // Keeps this link, unless another has opened before it.
  #opened(link, isWebSocket) {
    if (this.#attempts.delete(link)) {
      this.#stopTrying();
      this.#link = link;
      this.isOpen = true;
      this.isWebSocket = isWebSocket;
    }
  }

  #stopTrying() {
    clearTimeout(this.#timer);
    this.#fallBack = undefined;
    this.#attempts.forEach((link) => link.close());
    this.#attempts.clear();
  }

  #arrived(link, packet) {
    if (link === this.#link && this.#queue.length < MAX_QUEUED) {
      this.#queue.push([packet, performance.now()]);
    }
  }

  async #openWebTransport(link, url, hashes) {
    const serverCertificateHashes = [];
    for (let at = 0; at < hashes.length; at += 32) {
      serverCertificateHashes.push({ algorithm: "sha-256", value: hashes.slice(at, at + 32) });
    }
    const pins = hashes.length > 0 ? { serverCertificateHashes } : {};
    const session = new WebTransport(url, { ...pins, requireUnreliable: true, congestionControl: "low-latency" });
    link.close = () => session.close();
    // A failure rejects both promises, and one that nothing waits for would be logged as unhandled.
    session.closed.catch(() => {});
    await session.ready;

    const { datagrams } = session;
    datagrams.outgoingMaxAge = MAX_DATAGRAM_AGE_MS;
    // The browser drops the oldest datagrams beyond this, and a tick may bring many at once.
    datagrams.incomingHighWaterMark = datagrams.incomingMaxBufferedDatagrams = 256;
    const writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    let unwritten = 0;
    const written = () => unwritten--;
    link.send = (packet) => {
      unwritten++;
      writer.write(packet).then(written, written);
    };
    link.isBackedUp = () => unwritten > 32;
    link.maxPacket = () => datagrams.maxDatagramSize;
    this.#opened(link, false);

    const reader = datagrams.readable.getReader();
    const read = async () => {
      for (let next; !(next = await reader.read()).done; ) this.#arrived(link, next.value);
    };
    // Reading fails when the session ends, and `closed` says why.
    read().catch(() => {});
    return (await session.closed).closeCode;
  }

  #openWebSocket(link, url) {
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    link.close = () => socket.close();
    link.send = (packet) => socket.readyState === WebSocket.OPEN && socket.send(packet);
    link.isBackedUp = () => socket.bufferedAmount > 1024;
    link.maxPacket = () => 0xffff;
    socket.onopen = () => this.#opened(link, true);
    socket.onmessage = ({ data }) => this.#arrived(link, new Uint8Array(data));
    return new Promise((resolve, reject) => {
      // A browser does not tell a page why a WebSocket has failed.
      socket.onerror = () => reject(`cannot connect to ${url}`);
      socket.onclose = ({ code }) => resolve(Math.max(code - WEBSOCKET_CODES, 0));
    });
  }
}
