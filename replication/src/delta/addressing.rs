//! Says which actors a packet is about, before their rows.
//!
//! Updates of recent channels are a bit for each such channel, or for a span of them. Every other
//! entry is named: by its slot if its channel is agreed, else by its id.

use std::ops::Range;

use tickwire_codec::{NetId, range::RangeError};

use super::{
    Action, Entry, MAX_PACKET_LANES,
    coder::Coder,
    contexts::{self, Address, SHAPE},
    history::{History, Slot},
    label,
};
use crate::{PacketError, Tick, error::require, schema::TypeIndex};

/// How much of the list of recent channels has bits in the packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    Nothing,
    Whole,
    Span,
    /// A span whose channels are all in the packet, and so need no bits.
    Run,
}

const END: u8 = 0;
const UPDATE_SLOT: u8 = 1;
const CLOSE_SLOT: u8 = 2;
const OPEN_ID: u8 = 3;
const CLOSE_ID: u8 = 4;

/// Whether an entry can be a bit in the list.
#[inline]
pub(super) fn is_listed(history: &History, entry: &Entry) -> bool {
    entry.action == Action::Update
        && entry
            .slot
            .and_then(|slot| history.track(slot))
            .is_some_and(|track| history.is_recent(track))
}

/// The order in which named entries cost least.
pub(super) fn naming_order(entry: &Entry) -> impl Ord + use<> {
    (entry.action, entry.slot, entry.id)
}

/// What a packet's state section holds. `listed` is in the order of ids.
pub(super) struct Contents<I> {
    pub has_piece: bool,
    pub coverage: Coverage,
    pub listed: I,
    pub named: I,
}

pub(super) fn write<'a>(
    history: &History,
    contents: Contents<impl DoubleEndedIterator<Item = &'a Entry> + ExactSizeIterator + Clone>,
    coder: &mut impl Coder,
) -> Result<(), PacketError> {
    let Contents { has_piece, coverage, listed, named } = contents;
    let has_named = named.len() > 0;
    let recent = history.recent();
    let place = |entry: Option<&Entry>| {
        entry.map_or(0, |entry| recent.partition_point(|&(id, _)| id < entry.id))
    };
    let span = place(listed.clone().next())..place(listed.clone().next_back()) + 1;
    let is_run = coverage == Coverage::Span && span.len() == listed.len();
    let coverage = if is_run { Coverage::Run } else { coverage };
    coder.symbol(SHAPE, (coverage as u8) << 2 | u8::from(has_named) << 1 | u8::from(has_piece))?;

    let covered = &recent[code_span(coder, coverage, recent.len(), span)?];
    if !is_run {
        let mut listed = listed.map(|entry| entry.id).peekable();
        code_presence(history, coder, covered, |id| listed.next_if_eq(&id).is_some(), |_| ())?;
    }

    let mut names = Names::new(history);
    for entry in named {
        names.code_action(
            coder,
            match (entry.action, entry.slot) {
                (Action::Update, _) => UPDATE_SLOT,
                (Action::Open, _) => OPEN_ID,
                (Action::Close, Some(_)) => CLOSE_SLOT,
                (Action::Close, None) => CLOSE_ID,
            },
        )?;
        match entry.slot {
            Some(slot) => names.code_slot(coder, slot.0.into())?,
            None => names.code_id(coder, entry.id.to_bits())?,
        };
        if entry.action == Action::Open {
            coder.unsigned(contexts::address(Address::Type), entry.kind.0.into())?;
        }
        if entry.action != Action::Update {
            label::code(entry, |address, number| {
                Ok(coder.unsigned(contexts::address(address), number)?)
            })?;
        }
    }
    if has_named {
        names.code_action(coder, END)?;
    }
    Ok(())
}

/// Appends the packet's entries, without their rows, and returns whether a piece follows them.
pub(super) fn read(
    history: &History,
    tick: Tick,
    entries: &mut Vec<Entry>,
    coder: &mut impl Coder,
) -> Result<bool, PacketError> {
    let shape = coder.symbol(SHAPE, 0)?;
    let coverage = [Coverage::Nothing, Coverage::Whole, Coverage::Span, Coverage::Run]
        [usize::from(shape >> 2)];
    let agreed = |action, slot| {
        let track = history.track(slot)?;
        Some(Entry::new(track.id, action, track.row.kind(), tick, Some(slot)))
    };

    let span = code_span(coder, coverage, history.recent().len(), 0..1)?;
    let covered = history
        .recent()
        .get(span)
        .ok_or(PacketError::Invalid("lists channels that are not recent"))?;
    let mut found = |slot| entries.extend(agreed(Action::Update, slot));
    if coverage == Coverage::Run {
        require(covered.len() <= MAX_PACKET_LANES, "has too many entries")?;
        covered.iter().for_each(|&(_, slot)| found(slot));
    } else {
        code_presence(history, coder, covered, |_| false, found)?;
    }

    let mut names = Names::new(history);
    #[expect(clippy::while_immutable_condition, reason = "the list ends with its own symbol")]
    while shape & 2 != 0 {
        require(entries.len() <= MAX_PACKET_LANES, "has too many entries")?;
        let mut entry = match names.code_action(coder, END)? {
            END => break,
            action @ (UPDATE_SLOT | CLOSE_SLOT) => {
                let slot = u32::try_from(names.code_slot(coder, 0)?).ok().map(Slot);
                let action = if action == UPDATE_SLOT { Action::Update } else { Action::Close };
                slot.and_then(|slot| agreed(action, slot))
                    .ok_or(PacketError::Invalid("names a channel that is not agreed"))?
            }
            OPEN_ID => {
                let id = checked_id(names.code_id(coder, 0)?)?;
                let kind =
                    checked_type(history, coder.unsigned(contexts::address(Address::Type), 0)?)?;
                Entry::new(id, Action::Open, kind, tick, None)
            }
            _ => Entry::new(
                checked_id(names.code_id(coder, 0)?)?,
                Action::Close,
                TypeIndex::default(),
                tick,
                None,
            ),
        };
        if entry.action != Action::Update {
            (entry.label, entry.shift) = label::code(&entry, |address, _| {
                Ok(coder.unsigned(contexts::address(address), 0)?)
            })?;
        }
        entries.push(entry);
    }
    Ok(shape & 1 != 0)
}

pub(super) fn checked_id(bits: u64) -> Result<NetId, PacketError> {
    NetId::from_bits(bits).ok_or(PacketError::Invalid("names an id that cannot exist"))
}

pub(super) fn checked_type(history: &History, number: u64) -> Result<TypeIndex, PacketError> {
    history
        .layouts
        .protocol
        .checked_index(number)
        .ok_or(PacketError::Invalid("names a type that is not in the protocol"))
}

fn code_span(
    coder: &mut impl Coder,
    coverage: Coverage,
    whole: usize,
    span: Range<usize>,
) -> Result<Range<usize>, RangeError> {
    let mut code = |address, number: usize| {
        let number = coder.unsigned(contexts::address(address), number as u64)?;
        Ok(usize::try_from(number).unwrap_or(usize::MAX))
    };
    Ok(match coverage {
        Coverage::Nothing => 0..0,
        Coverage::Whole => 0..whole,
        Coverage::Span | Coverage::Run => {
            let start = code(Address::SpanStart, span.start)?;
            start..start.saturating_add(code(Address::SpanLength, span.len())?)
        }
    })
}

#[inline]
fn code_presence(
    history: &History,
    coder: &mut impl Coder,
    covered: &[(NetId, Slot)],
    mut is_present: impl FnMut(NetId) -> bool,
    mut found: impl FnMut(Slot),
) -> Result<(), RangeError> {
    let mut present = true;
    for &(id, slot) in covered {
        let (idle, rhythm) = history.cadence(id, slot);
        present = coder.flag(contexts::presence(idle, rhythm, present), is_present(id))?;
        if present {
            found(slot);
        }
    }
    Ok(())
}

/// Each name is coded against the one before.
struct Names {
    action: u8,
    slot: u64,
    id: u64,
}

impl Names {
    fn new(history: &History) -> Self {
        Self { action: END, slot: 0, id: history.last_opened() }
    }

    fn code_action(&mut self, coder: &mut impl Coder, action: u8) -> Result<u8, RangeError> {
        self.action = coder.symbol(contexts::action_after(self.action), action)?;
        Ok(self.action)
    }

    fn code_slot(&mut self, coder: &mut impl Coder, slot: u64) -> Result<u64, RangeError> {
        code_next(coder, Address::Slot, &mut self.slot, slot)
    }

    fn code_id(&mut self, coder: &mut impl Coder, id: u64) -> Result<u64, RangeError> {
        code_next(coder, Address::Id, &mut self.id, id)
    }
}

/// The number after the last one is free of raw bits.
fn code_next(
    coder: &mut impl Coder,
    address: Address,
    last: &mut u64,
    number: u64,
) -> Result<u64, RangeError> {
    let expected = last.wrapping_add(1);
    let miss = coder.signed(contexts::address(address), number.wrapping_sub(expected) as i64)?;
    *last = expected.wrapping_add_signed(miss);
    Ok(*last)
}
