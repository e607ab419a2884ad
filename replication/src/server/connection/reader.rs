//! Hands each section of a peer's packet to the part of the connection that decodes it.

use std::collections::VecDeque;

use crate::{
    base::{ClientId, PacketError, PacketNumber, Time, limits::MAX_EVENTS, require},
    entropy::RangeDecoder,
    link::{Header, PacketReader, Sections},
    messages::{Control, Inbound, Inbox, RpcMessage, SectionSet},
    server::{client_table::ClientTable, uplink::UplinkReceiver},
    world::World,
};

/// What the link reads one connection's packets into. A packet is staged whole, and then committed
/// or aborted.
pub(super) struct SectionReader<'a> {
    pub control: &'a mut Control,
    pub uplink: &'a mut UplinkReceiver,
    pub inbox: &'a mut Inbox,
    pub registered: &'a mut SectionSet,
    pub rpcs: &'a mut VecDeque<RpcMessage>,
    pub world: &'a mut World,
    pub clients: &'a mut ClientTable,
    pub client: Option<ClientId>,
    /// Until it is accepted, a peer may send only control messages, so that it cannot fill the
    /// server's memory.
    pub was_accepted: bool,
    /// How many objects the client was ever allowed to write.
    pub grants: usize,
}

impl PacketReader for SectionReader<'_> {
    fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64 {
        self.uplink.state.begin(confirmed, restarts)
    }

    fn stage(&mut self, header: &Header, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let (sections, tick) = (header.sections, header.tick.unwrap_or_default());
        require(
            self.was_accepted || sections.is_within(Sections::CONTROL),
            "has a section that this client cannot send",
        )?;
        require(
            self.clients.events.len() < MAX_EVENTS || sections == Sections::NONE,
            "must wait until the game has taken its events",
        )?;
        if sections.has(Sections::CONTROL) {
            self.control.stage(decoder)?;
        }
        if sections.has(Sections::STATE) {
            self.uplink.stage(header, self.grants, decoder)?;
        }
        if sections.has(Sections::MESSAGES) {
            self.inbox.stage(tick, decoder)?;
        }
        if sections.has(Sections::REGISTERED) {
            self.registered.stage(tick, decoder)?;
        }
        Ok(())
    }

    fn commit(&mut self, header: &Header, arrived: Time, unbroken: bool) {
        self.control.commit_received();
        self.uplink.commit(header, unbroken, self.client, self.world, self.clients);
        self.rpcs.extend(self.inbox.commit().filter_map(|inbound| match inbound {
            Inbound::Rpc(rpc, _) => Some(rpc),
            Inbound::Chunk(_) => None,
        }));
        self.registered.commit_received(arrived);
    }

    fn commit_early(&mut self) {
        self.registered.commit_early();
    }

    fn abort(&mut self) {
        self.control.abort();
        self.uplink.state.abort();
        self.inbox.abort();
        self.registered.abort();
    }
}
