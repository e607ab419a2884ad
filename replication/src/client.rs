//! The end that holds copies of the server's actors.

mod actors;
mod authority;
mod calls;
mod changes;
mod config;
mod drawing;
mod end;
mod event;
mod events;
mod large;
mod references;
mod replicas;
mod sections;
mod transport;
mod uplink;

pub use self::{changes::ChangedFields, config::ClientConfig, end::Client, event::ClientEvent};
