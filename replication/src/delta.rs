//! The state stream: rows coded as their surprise against agreed history.
//!
//! It has a sending half and a receiving half, and does not care which end is the server. Both
//! halves fold the same [`Transcript`](transcript::Transcript)s into the same
//! [`History`](history::History), and run the same code over a row.

mod addressing;
mod coder;
mod contexts;
pub(crate) mod diff;
mod draft;
mod fragment;
mod history;
mod label;
mod predict;
mod receiver;
mod row;
mod sender;
mod steps;
mod transcript;

pub(crate) use draft::{Carrier, Draft, Outgoing};
pub(crate) use history::Slot;
pub(crate) use label::{Grant, Label};
pub(crate) use receiver::StateReceiver;
pub(crate) use sender::{Ledger, StateSender};
pub(crate) use steps::Layouts;
pub(crate) use transcript::{Action, ChannelKey, Entry, WirePart};

/// The most lanes in a packet, counting one more for each entry and each part, and one for eight bytes of a
/// part that changed. A predictable lane costs next to
/// nothing, so a packet's length alone bounds neither time nor memory.
const MAX_PACKET_LANES: usize = 16 * 1024;
