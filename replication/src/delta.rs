//! Rows, coded as their residuals against the baselines that both ends have acknowledged.
//!
//! The stream has a sending half and a receiving half, and does not care which end is the server. Both
//! apply the same packets to the same history, and run the same code over a row.

// A loop over a block's lanes indexes several arrays alike, and must stay that plain to be vectorised.
#![expect(clippy::needless_range_loop)]

mod addressing;
mod baselines;
mod changes;
mod classes;
mod coarse;
mod coder;
mod contexts;
pub(crate) mod diff;
mod draft;
mod entry;
mod fragment;
mod histories;
mod history;
mod layout;
mod packet_log;
mod prediction;
mod predictor;
mod receiver;
mod residual;
mod rewind;
mod row_coder;
mod sender;
mod stats;
#[cfg(test)]
mod tests;
mod tokens;
mod undo;

pub(crate) use self::{
    draft::{Draft, SentEntry},
    entry::{Action, Entry, Metadata, Slot},
    layout::RowLayouts,
    packet_log::PlainUpdate,
    receiver::StateReceiver,
    sender::{EntryAck, EntryOutcome, StateSender},
};
