//! The class in `socket.js`, which holds the browser's connection.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(module = "/src/browser/socket.js")]
extern "C" {
    pub(super) type Socket;

    /// Starts to connect. An empty URL is not tried.
    #[wasm_bindgen(constructor)]
    pub fn new(webtransport_url: &str, hashes: Vec<u8>, websocket_url: &str) -> Socket;

    /// Whether it has ever connected.
    #[wasm_bindgen(method, getter = isOpen)]
    pub fn was_open(this: &Socket) -> bool;

    #[wasm_bindgen(method, getter = isWebSocket)]
    pub fn is_websocket(this: &Socket) -> bool;

    /// Whether the connection has closed, or every attempt at one has failed.
    #[wasm_bindgen(method, getter = hasEnded)]
    pub fn has_ended(this: &Socket) -> bool;

    #[wasm_bindgen(method, getter = closeCode)]
    pub fn close_code(this: &Socket) -> u32;

    /// What went wrong with each attempt.
    #[wasm_bindgen(method, getter)]
    pub fn failures(this: &Socket) -> String;

    /// The oldest packet that has arrived.
    #[wasm_bindgen(method)]
    pub fn next(this: &Socket) -> Option<Vec<u8>>;

    /// How long ago the packet arrived that `next` gave last.
    #[wasm_bindgen(method, getter = ageMs)]
    pub fn age_ms(this: &Socket) -> f64;

    #[wasm_bindgen(method)]
    pub fn send(this: &Socket, packet: &[u8]);

    #[wasm_bindgen(method, getter = isBackedUp)]
    pub fn is_backed_up(this: &Socket) -> bool;

    #[wasm_bindgen(method, getter = maxPacket)]
    pub fn max_packet(this: &Socket) -> usize;

    #[wasm_bindgen(method)]
    pub fn close(this: &Socket);
}
