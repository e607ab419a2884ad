//! Packet numbers, acks and loss, and a reliable stream on top of them.

mod acks;
mod capacity;
mod config;
mod endpoint;
mod header;
mod hold;
mod incoming;
mod outgoing;
mod pace;
mod queue;
mod receive;
mod send;
mod stream;

pub use self::{
    capacity::Capacity,
    config::{Baselines, Budget, ConnectionConfig},
};
pub(crate) use self::{
    endpoint::{Delivery, Link, LinkEvent},
    header::{Header, Sections},
    outgoing::PeerCompleteTicks,
    queue::PacketQueue,
    receive::PacketReader,
    send::{PacketPlan, PacketWriter, Turn},
    stream::{MessageReceiver, Segment, StreamSender},
};
