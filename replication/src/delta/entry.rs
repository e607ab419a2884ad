//! What a packet says of one actor or subobject.

use tickwire_codec::{NetId, unzigzag, zigzag};

use crate::{
    base::{PacketError, Tick, TickOffset, checked_id},
    schema::{DetailLevel, TypeIndex},
    world::{ActorFlags, CloseReason, Grant, RowId},
};

/// The most lanes in a packet, counting one more for each entry and each part, and one for eight bytes of
/// a part that changed. A predictable lane costs next to nothing, so a packet's length alone bounds neither
/// time nor memory.
pub(super) const MAX_PACKET_LANES: usize = 16 * 1024;

/// The index of an object's baseline. Both ends hand slots out alike, so none is ever announced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub u32);

impl Slot {
    /// The object has no baseline that both ends know of.
    pub const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: NetId,
    pub kind: TypeIndex,
    pub action: Action,
    /// A close has none.
    pub row: RowId,
    /// The level of the row, which a receiver reads before it has that.
    pub level: DetailLevel,
    pub tick: Tick,
    /// How far the state's own timestamp is from `tick`, if it has one. An update can have one only if
    /// its baseline has.
    pub offset: Option<TickOffset>,
    /// The object's slot in the history that the entry is coded against. An open names none.
    pub slot: Slot,
    /// The sender's index of the object's channel. It is not sent.
    pub channel: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// A row for an object that has a baseline.
    Update,
    /// A row with all else that a receiver needs to create the object. It may be repeated.
    Open(Box<Metadata>),
    Close(CloseReason),
}

/// What an open says beside its row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub flags: ActorFlags,
    pub parent: Option<NetId>,
    pub grant: Grant,
    /// The tick of the object's last teleport.
    pub teleported: Option<Tick>,
    /// The last tick at which the row was true, if the object has stopped getting changes.
    pub true_until: Option<Tick>,
}

/// The numbers that say which objects a packet is about. Each has probabilities of its own.
#[derive(Clone, Copy)]
pub(super) enum HeaderField {
    SpanStart,
    SpanLength,
    Slot,
    Id,
    Type,
    Flags,
    Parent,
    Level,
    Extra,
}

impl Entry {
    pub(super) fn new(id: NetId, action: Action, tick: Tick) -> Self {
        let kind = TypeIndex::default();
        Self {
            id,
            kind,
            action,
            row: RowId::NONE,
            level: DetailLevel::FULL,
            tick,
            offset: None,
            slot: Slot::NONE,
            channel: 0,
        }
    }

    pub fn is_close(&self) -> bool {
        matches!(self.action, Action::Close(_))
    }

    /// The tick of the object's last teleport, if this is an open.
    pub(super) fn teleported(&self) -> Option<Tick> {
        if let Action::Open(metadata) = &self.action { metadata.teleported } else { None }
    }

    /// Writes or reads what an open or a close says beside its id and its row. `code` takes the number
    /// to write, and returns the number in the packet. What is rare costs nothing while it is absent.
    pub(super) fn code_metadata(
        &mut self,
        mut code: impl FnMut(HeaderField, u64) -> Result<u64, PacketError>,
    ) -> Result<(), PacketError> {
        let (id, tick) = (self.id.to_bits(), self.tick);
        let metadata = match &mut self.action {
            Action::Update => return Ok(()),
            Action::Open(metadata) => metadata,
            Action::Close(reason) => {
                let has_left =
                    code(HeaderField::Flags, (*reason == CloseReason::Left).into())? == 1;
                *reason = if has_left { CloseReason::Left } else { CloseReason::Despawned };
                return Ok(());
            }
        };
        let Grant { epoch, rate } = metadata.grant;
        let mut extras = [
            (epoch != 0).then_some(u64::from(rate) << 32 | u64::from(epoch)),
            self.offset.map(|offset| zigzag(offset.0.into())),
            metadata.teleported.map(|teleported| tick.since(teleported)),
            metadata.true_until.map(|true_until| tick.since(true_until)),
        ];
        let is_coarse = self.level != DetailLevel::FULL;
        let present =
            extras.iter().rev().fold(0, |bits, extra| bits << 1 | u64::from(extra.is_some()));
        let flags = present << 3 | u64::from(metadata.flags.to_bits());
        let head = code(HeaderField::Flags, flags << 1 | u64::from(is_coarse))?;
        if head & 1 == 1 {
            self.level = checked_level(code(HeaderField::Level, self.level.get() as u64)?)?;
        }
        metadata.flags = ActorFlags::from_bits((head >> 1) as u8);

        // A parent is named by how much older it is, and none by zero.
        let distance = metadata.parent.map_or(0, |parent| id.wrapping_sub(parent.to_bits()));
        let distance = code(HeaderField::Parent, distance)?;
        metadata.parent =
            (distance != 0).then(|| checked_id(id.wrapping_sub(distance))).transpose()?;

        for (extra, bit) in extras.iter_mut().zip(4..) {
            *extra = (head >> bit & 1 == 1)
                .then(|| code(HeaderField::Extra, extra.unwrap_or(0)))
                .transpose()?;
        }
        let [grant, offset, teleported, true_until] = extras;
        let grant = grant.unwrap_or(0);
        let ago = |ticks| Tick::new(tick.get().saturating_sub(ticks));
        metadata.grant = Grant { epoch: grant as u32, rate: (grant >> 32) as u32 };
        (metadata.teleported, metadata.true_until) = (teleported.map(ago), true_until.map(ago));
        self.offset = offset.map(|offset| TickOffset(unzigzag(offset) as i32));
        Ok(())
    }
}

/// The detail level that a peer has named by this number.
pub(super) fn checked_level(number: u64) -> Result<DetailLevel, PacketError> {
    DetailLevel::new(number).ok_or(PacketError::Invalid("names a detail level that does not exist"))
}
