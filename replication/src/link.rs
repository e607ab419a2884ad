//! Packet numbers, acks and loss, and a reliable stream on top of them.

mod acks;
mod cadence;
mod capacity;
mod config;
mod endpoint;
mod header;
mod incoming;
mod outgoing;
mod packet_numbers;
mod queue;
mod receive;
mod reorder;
mod send;
mod stream;

pub(crate) use self::{
    acks::Delivery,
    endpoint::{Link, LinkEvent},
    header::{Header, Sections},
    outgoing::PeerCompleteTicks,
    queue::PacketQueue,
    receive::PacketReader,
    send::{PacketPlan, PacketWriter, Turn},
    stream::{MessageReceiver, MessageSender},
};
pub use self::{
    capacity::Capacity,
    config::{Baselines, Budget, ConnectionConfig},
    stream::{StreamReceiver, StreamSender},
};
