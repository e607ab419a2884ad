//! What travels beside state: RPCs, large values, control messages and registered sections.

mod chunk;
mod control;
mod disconnect;
mod inbox;
mod outbox;
mod rate_limiter;
mod rpc;
mod rpc_queue;
mod sections;
mod ticket;

pub(crate) use self::{
    chunk::Chunk,
    control::{Control, ControlMessage, LINGER, VERSION, VERSION_MARK},
    inbox::{Inbound, Inbox},
    outbox::Outbox,
    rate_limiter::RateLimiter,
    rpc::RpcMessage,
    rpc_queue::Readiness,
    sections::SectionSet,
};
pub use self::{disconnect::DisconnectReason, rpc::Rpc, ticket::ResumeTicket};
