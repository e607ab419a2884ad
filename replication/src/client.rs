//! The end that holds copies of the server's actors.
//!
//! A packet is read by `reader`, which applies it to the `replicas`. Those queue events, and `values`
//! reads them for the game. What the client writes goes to the server through the `uplink`.

mod actors;
mod authority;
mod capture;
mod changed_fields;
mod config;
mod end;
mod event;
mod event_queue;
mod large_values;
mod playback;
mod reader;
mod recording;
mod references;
mod replica;
mod replicas;
mod requests;
mod transport;
mod uplink;
mod values;
mod versions;

pub use self::{
    changed_fields::ChangedFields, config::ClientConfig, end::Client, event::ClientEvent,
};
