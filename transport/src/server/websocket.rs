//! A server's TCP port, for the browsers that cannot use WebTransport. Each packet is one binary message.

mod connection;
mod listener;
mod stream;
pub(super) mod upgrade;
mod window;

pub(super) use listener::WebSocketListener;
