//! A client's transport in a web page: WebTransport, or else WebSocket.

mod config;
#[cfg(target_family = "wasm")]
mod socket;
#[cfg(target_family = "wasm")]
mod transport;

pub use config::{BrowserConfig, BrowserProtocol};
#[cfg(target_family = "wasm")]
pub use transport::BrowserTransport;
