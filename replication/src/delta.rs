//! The state stream: rows coded as their surprise against agreed history.
//!
//! It has a sending half and a receiving half, and does not care which end is the server. Both
//! halves fold the same [`Transcripts`](transcript::Transcripts) into the same
//! [`History`](history::History), and run the same code over a row.

mod addressing;
mod coder;
mod contexts;
pub(crate) mod diff;
mod draft;
mod entry;
mod fragment;
mod history;
mod label;
mod ledger;
mod miss;
mod motion;
mod predict;
mod receiver;
mod row;
mod sender;
mod sharing;
mod snapshot;
mod steps;
mod track;
mod transcript;

pub(crate) use draft::{Carrier, Draft};
pub(crate) use entry::{Action, ChannelKey, Entry, Receipt};
pub(crate) use history::Slot;
pub(crate) use label::{Grant, Label};
pub(crate) use ledger::Ledger;
pub(crate) use receiver::StateReceiver;
pub(crate) use sender::{Outcome, StateSender};
use sharing::Motions;
pub(crate) use snapshot::{Snapshot, SnapshotPool, WirePart};
pub(crate) use steps::Layouts;

/// The most lanes in a packet, counting one more for each entry and each part, and one for eight bytes of a
/// part that changed. A predictable lane costs next to
/// nothing, so a packet's length alone bounds neither time nor memory.
const MAX_PACKET_LANES: usize = 16 * 1024;
