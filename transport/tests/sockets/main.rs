//! A server and its clients on real loopback sockets. The clock is the test's, so nothing sleeps.

mod addresses;
mod certificates;
mod congestion;
mod endings;
mod game;
mod identities;
mod relay;
mod strangers;
mod wire_bytes;
