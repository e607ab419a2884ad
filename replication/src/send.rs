//! Which actors go to one peer in a tick: relevancy, channels, priority and packing.

mod channel;
mod channels;
mod detail;
mod due;
mod extra;
mod interest;
mod large_values;
mod packing;
mod pending_rpcs;
mod predicted;
mod priority;
mod recording;
mod relevancy;
mod scheduler;
mod scope;
mod search;
mod sender;
mod timing;
mod traffic;
mod transfers;
mod view;
mod viewer;

pub use self::{
    channels::ChannelState,
    priority::Priority,
    relevancy::{Candidate, Relevance},
    traffic::{FieldTraffic, RpcTraffic, SectionTraffic, Traffic},
    viewer::Viewer,
};
pub(crate) use self::{
    interest::Interest,
    packing::Payload,
    recording::{Change, ChangeReceiver, ChangeSender, Identity},
    relevancy::source,
    scheduler::DraftStatus,
    search::add_dependents,
    sender::{Policy, Posting, Recipient, Sender, Workspace},
};
