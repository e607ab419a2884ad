//! A server and its clients on real loopback sockets. The clock is the test's, so nothing sleeps.

mod addresses;
mod browsers;
mod certificates;
mod congestion;
mod disconnects;
mod game;
mod hostile_handshakes;
mod hostile_traffic;
mod identities;
mod loops;
mod page;
mod relay;
mod suite;
mod wire_bytes;
