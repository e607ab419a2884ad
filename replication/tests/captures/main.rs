//! Recording a match, and playing it back.
#![cfg(feature = "capture")]

mod bad_files;
mod changed_protocols;
mod client_view;
mod file;
mod game;
mod golden;
mod later_types;
mod memory;
mod recorder;
mod seeking;
mod serde_fields;
mod spectator_view;
mod speed;
