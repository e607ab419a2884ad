//! What travels beside state: RPCs, large values, control messages and registered sections.

mod chunk;
mod control;
mod inbox;
mod outbox;
mod rate;
mod rpc;
mod sections;
mod stream;

pub(crate) use self::{
    chunk::Chunk,
    control::{Control, ControlMessage, LINGER, VERSION, VERSION_MARK, cut},
    inbox::{Inbound, Inbox},
    outbox::Outbox,
    rate::RateLimiter,
    rpc::RpcMessage,
    sections::SectionSet,
    stream::Readiness,
};
pub use self::{
    control::{DisconnectReason, ResumeTicket},
    rpc::Rpc,
};
