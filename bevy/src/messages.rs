//! Messages between a server and its clients. Each can be written as a Bevy message or triggered as an event, and
//! arrives as both.

pub(crate) mod envelopes;
pub(crate) mod receiving;
pub(crate) mod register;
pub(crate) mod rule;
pub(crate) mod sending;
