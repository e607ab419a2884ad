//! What an open or a close says beside its row.

use tickwire_codec::NetId;

use super::{Action, Entry, addressing::checked_id, contexts::Address};
use crate::{
    PacketError, Tick,
    link::{unzigzag, zigzag},
    time::Shift,
};

/// The right to write an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Grant {
    /// Changes whenever the server has the last word, so that older states are known. Zero for no right.
    pub epoch: u32,
    /// The most updates in a thousand seconds, or zero for no limit.
    pub rate: u32,
}

/// The stream carries it without reading it. A close has only the flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Label {
    /// Four bits.
    pub flags: u8,
    pub parent: Option<NetId>,
    pub grant: Grant,
    /// The tick of the object's last teleport, or zero.
    pub teleported: Tick,
    /// The last tick at which the row was true, if that is not the entry's; otherwise zero.
    pub true_until: Tick,
}

/// Codes an entry's label, and an open's shift, as numbers in either direction. What is rare costs
/// nothing while it is absent.
pub(super) fn code(
    entry: &Entry,
    mut number: impl FnMut(Address, u64) -> Result<u64, PacketError>,
) -> Result<(Label, Option<Shift>), PacketError> {
    let (old, mut label) = (entry.label, Label::default());
    let extras = [
        old.grant.epoch != 0,
        old.teleported != Tick::default(),
        entry.shift.is_some(),
        old.true_until != Tick::default(),
    ];
    let head = extras.iter().rev().fold(0, |head, &is_there| head << 1 | u64::from(is_there));
    let head = number(Address::Flags, head << 4 | u64::from(old.flags))?;
    label.flags = head as u8 & 15;
    if entry.action == Action::Close {
        return Ok((label, None));
    }
    // A parent is told by how much older it is, and none by zero.
    let id = entry.id.to_bits();
    let distance =
        number(Address::Parent, old.parent.map_or(0, |parent| id.wrapping_sub(parent.to_bits())))?;
    label.parent = (distance != 0).then(|| checked_id(id.wrapping_sub(distance))).transpose()?;

    let mut extra = |bit: u32, value| {
        if head >> (4 + bit) & 1 == 1 { number(Address::Extra, value).map(Some) } else { Ok(None) }
    };
    label.grant.epoch = extra(0, old.grant.epoch.into())?.unwrap_or(0) as u32;
    label.grant.rate = extra(0, old.grant.rate.into())?.unwrap_or(0) as u32;
    label.teleported = Tick::new(
        extra(1, entry.tick.since(old.teleported))?
            .map_or(0, |ago| entry.tick.get().saturating_sub(ago)),
    );
    label.true_until = Tick::new(
        extra(3, entry.tick.since(old.true_until))?
            .map_or(0, |ago| entry.tick.get().saturating_sub(ago)),
    );
    let shift = extra(2, zigzag(entry.shift.unwrap_or_default().0.into()))?;
    Ok((label, shift.map(|shift| Shift(unzigzag(shift) as i32))))
}
