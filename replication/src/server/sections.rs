//! The sections of the packets that a server reads.

use super::{intake::Intake, roster::Roster};
use crate::{
    base::{ClientId, PacketError, PacketNumber, Time, limits::MAX_EVENTS, require},
    entropy::RangeDecoder,
    link::{Header, PacketReader, Sections},
    messages::{Control, Inbound, Inbox, RpcMessage, SectionSet},
    world::World,
};

pub(super) struct FromClient<'a> {
    pub control: &'a mut Control,
    pub intake: &'a mut Intake,
    pub inbox: &'a mut Inbox,
    pub registered: &'a mut SectionSet,
    pub calls: &'a mut Vec<RpcMessage>,
    pub world: &'a mut World,
    pub roster: &'a mut Roster,
    pub client: Option<ClientId>,
    /// A stranger may not fill the server's memory with calls.
    pub was_accepted: bool,
    /// How many objects it was ever allowed to write.
    pub grants: usize,
}

impl PacketReader for FromClient<'_> {
    fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64 {
        self.intake.begin(confirmed, restarts)
    }

    fn stage(&mut self, header: &Header, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let (sections, tick) = (header.sections, header.tick.unwrap_or_default());
        require(
            self.was_accepted || sections.is_within(Sections::CONTROL),
            "has a section that this client cannot send",
        )?;
        require(
            self.roster.events.len() < MAX_EVENTS || sections == Sections::NONE,
            "must wait until the game has taken its events",
        )?;
        if sections.has(Sections::CONTROL) {
            self.control.stage(decoder)?;
        }
        if sections.has(Sections::STATE) {
            self.intake.stage(header, self.grants, decoder)?;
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
        self.intake.commit(header, unbroken, self.client, self.world, self.roster);
        self.calls.extend(self.inbox.commit().filter_map(|delivery| match delivery {
            Inbound::Rpc(call, _) => Some(call),
            Inbound::Chunk(_) => None,
        }));
        self.registered.commit_received(arrived);
    }

    fn abort(&mut self) {
        self.control.abort();
        self.intake.abort();
        self.inbox.abort();
        self.registered.abort();
    }
}
