//! Says which objects a packet is about, before their rows.
//!
//! Updates of recent objects are *listed*, with a bit for each recent object or for a span of them. Every
//! other entry comes before those and is *named*: by its slot if it has one, or else by its id. An update
//! is at the detail level of its baseline, unless it is named with another.

use std::ops::Range;

use super::{
    baselines::Baseline,
    coder::Coder,
    contexts::Context,
    entry::{Action, Entry, HeaderField, MAX_PACKET_LANES, Slot, checked_level},
    history::History,
};
use crate::{
    base::{PacketError, Tick, checked_id, require},
    schema::DetailLevel,
    world::CloseReason,
};
use smallvec::SmallVec;
use tickwire_codec::NetId;

/// Which of the recent objects have a bit in the packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    Nothing,
    Whole,
    Span,
    /// A span whose recent objects are all in the packet, and so need no bits. An empty span stands for
    /// all slots.
    Run,
}

/// The bits of fewer objects than this take too little time to look for a run in their place.
const LEAST_RUN: usize = 32;

const END: u8 = 0;
const UPDATE_SLOT: u8 = 1;
const CLOSE_SLOT: u8 = 2;
const OPEN_ID: u8 = 3;
const CLOSE_ID: u8 = 4;
const UPDATE_SLOT_AND_LEVEL: u8 = 5;

/// An entry that is named.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub slot: Slot,
    /// Nothing for a plain update.
    pub entry: Option<&'a Entry>,
    /// The level of an update, if that is not its baseline's.
    pub new_level: Option<DetailLevel>,
}

impl Name<'_> {
    /// The order in which named entries cost least. It starts with the symbol that announces each.
    pub fn order(self) -> (u8, Slot, Option<NetId>) {
        let symbol = match (self.entry.map(|entry| &entry.action), self.slot) {
            _ if self.new_level.is_some() => UPDATE_SLOT_AND_LEVEL,
            (None | Some(Action::Update), _) => UPDATE_SLOT,
            (Some(Action::Open(_)), _) => OPEN_ID,
            (Some(Action::Close(_)), Slot::NONE) => CLOSE_ID,
            (Some(Action::Close(_)), _) => CLOSE_SLOT,
        };
        (symbol, self.slot, self.entry.map(|entry| entry.id))
    }
}

/// `listed` is in order. `has_segment` says that a segment of the fragment stream follows the rows.
pub(super) fn write<'a>(
    history: &History,
    named: impl ExactSizeIterator<Item = Name<'a>> + Clone,
    listed: impl DoubleEndedIterator<Item = Slot> + ExactSizeIterator + Clone,
    coverage: Coverage,
    has_segment: bool,
    coder: &mut impl Coder,
) -> Result<(), PacketError> {
    let ends = listed.clone().next().zip(listed.clone().next_back());
    let span = ends.map_or(0..0, |(first, last)| first.index()..last.index() + 1);
    let named_slots = slots_of(history, named.clone().filter(|_| !span.is_empty()));
    let is_run = |span| listable(history, span, &named_slots).count() == listed.len();
    let (coverage, span) = match coverage {
        _ if span.is_empty() => (Coverage::Nothing, span),
        Coverage::Span if span.len() == listed.len() || is_run(span.clone()) => {
            (Coverage::Run, span)
        }
        Coverage::Whole if listed.len() >= LEAST_RUN && is_run(0..usize::MAX) => {
            (Coverage::Run, 0..0)
        }
        coverage => (coverage, span),
    };
    let has_named = named.len() > 0;
    coder.symbol(
        Context::SHAPE,
        (coverage as u8) << 2 | u8::from(has_named) << 1 | u8::from(has_segment),
    )?;

    let mut names = Names::new(history);
    for name in named {
        names.code_action(coder, name.order().0)?;
        match (name.slot, name.entry) {
            (Slot::NONE, Some(entry)) => names.code_id(coder, entry.id.to_bits())?,
            (slot, _) => names.code_slot(coder, slot.0.into())?,
        };
        if let Some(level) = name.new_level {
            code_level(coder, level)?;
        }
        let Some(entry) = name.entry else { continue };
        if let Action::Open(_) = entry.action {
            coder.unsigned(Context::header_field(HeaderField::Type), entry.kind.0.into())?;
        }
        entry
            .clone()
            .code_metadata(|field, number| coder.unsigned(Context::header_field(field), number))?;
    }
    if has_named {
        names.code_action(coder, END)?;
    }

    let span = code_span(coder, history, coverage, span)?;
    if coverage != Coverage::Run {
        let (mut listed, mut was_present) = (listed.peekable(), true);
        for (slot, baseline) in listable(history, span, &named_slots) {
            let context = presence_context(history, baseline, was_present);
            was_present = coder.flag(context, listed.next_if_eq(&slot).is_some())?;
        }
    }
    Ok(())
}

/// Fills `entries` with those of the packet, without their rows, and returns whether a segment follows those.
pub(super) fn read(
    history: &History,
    tick: Tick,
    entries: &mut Vec<Entry>,
    coder: &mut impl Coder,
) -> Result<bool, PacketError> {
    let shape = coder.symbol(Context::SHAPE, 0)?;
    let (has_named, has_segment) = (shape & 2 != 0, shape & 1 != 0);
    let coverage = [Coverage::Nothing, Coverage::Whole, Coverage::Span, Coverage::Run]
        [usize::from(shape >> 2)];
    let mut names = Names::new(history);
    while has_named && let Some(entry) = read_named(history, tick, &mut names, coder)? {
        push_within_limit(entries, entry)?;
    }

    let named = entries.iter().filter(|_| coverage != Coverage::Nothing);
    let named_slots = slots_of(
        history,
        named.map(|entry| Name { slot: entry.slot, entry: Some(entry), new_level: None }),
    );
    let mut is_present = true;
    for (slot, baseline) in
        listable(history, code_span(coder, history, coverage, 0..0)?, &named_slots)
    {
        is_present = coverage == Coverage::Run
            || coder.flag(presence_context(history, baseline, is_present), false)?;
        if is_present {
            push_within_limit(entries, entry_of(slot, baseline, Action::Update, tick))?;
        }
    }
    Ok(has_segment)
}

/// The next entry that is named, unless there are no more.
fn read_named(
    history: &History,
    tick: Tick,
    names: &mut Names,
    coder: &mut impl Coder,
) -> Result<Option<Entry>, PacketError> {
    let close = Action::Close(CloseReason::Left);
    let mut entry = match names.code_action(coder, END)? {
        END => return Ok(None),
        symbol @ (UPDATE_SLOT | UPDATE_SLOT_AND_LEVEL | CLOSE_SLOT) => {
            let slot = u32::try_from(names.code_slot(coder, 0)?).map_or(Slot::NONE, Slot);
            let baseline = history
                .baselines
                .get(slot)
                .ok_or(PacketError::Invalid("names a slot that is free"))?;
            let action = if symbol == CLOSE_SLOT { close } else { Action::Update };
            let mut entry = entry_of(slot, baseline, action, tick);
            if symbol == UPDATE_SLOT_AND_LEVEL {
                entry.level = code_level(coder, entry.level)?;
            }
            entry
        }
        OPEN_ID => {
            let id = checked_id(names.code_id(coder, 0)?)?;
            let kind = history
                .layouts
                .checked_type(coder.unsigned(Context::header_field(HeaderField::Type), 0)?)?;
            Entry { kind, ..Entry::new(id, Action::Open(Box::default()), tick) }
        }
        CLOSE_ID => Entry::new(checked_id(names.code_id(coder, 0)?)?, close, tick),
        _ => return Err(PacketError::Invalid("has an entry of no known kind")),
    };
    entry.code_metadata(|field, _| coder.unsigned(Context::header_field(field), 0))?;
    Ok(Some(entry))
}

#[inline(always)]
fn entry_of(slot: Slot, baseline: &Baseline, action: Action, tick: Tick) -> Entry {
    let level = baseline.row.level();
    Entry { slot, kind: baseline.kind, level, ..Entry::new(baseline.id, action, tick) }
}

fn code_level(coder: &mut impl Coder, level: DetailLevel) -> Result<DetailLevel, PacketError> {
    checked_level(coder.unsigned(Context::header_field(HeaderField::Level), level.get() as u64)?)
}

#[inline(always)]
fn push_within_limit(entries: &mut Vec<Entry>, entry: Entry) -> Result<(), PacketError> {
    entries.push(entry);
    require(entries.len() <= MAX_PACKET_LANES, "has too many entries")
}

/// The slots of the named objects that have one, in order.
fn slots_of<'a>(history: &History, named: impl Iterator<Item = Name<'a>>) -> SmallVec<[Slot; 64]> {
    let slot_of = |name: Name| {
        if name.slot == Slot::NONE {
            history.baselines.find(name.entry?.id)
        } else {
            Some(name.slot)
        }
    };
    let mut slots: SmallVec<_> = named.filter_map(slot_of).collect();
    slots.sort_unstable();
    slots
}

/// The recent objects in `span` that the packet has not named.
#[inline(always)]
fn listable<'a>(
    history: &'a History,
    span: Range<usize>,
    mut named: &'a [Slot],
) -> impl Iterator<Item = (Slot, &'a Baseline)> {
    history.recent(span).filter(move |(slot, _)| {
        while named.first().is_some_and(|first| first < slot) {
            named = &named[1..];
        }
        named.first() != Some(slot)
    })
}

/// The slots that the listed entries are among.
fn code_span(
    coder: &mut impl Coder,
    history: &History,
    coverage: Coverage,
    span: Range<usize>,
) -> Result<Range<usize>, PacketError> {
    let count = history.baselines.by_slot.len();
    let mut code = |field, number: usize| {
        let number = coder.unsigned(Context::header_field(field), number as u64)?;
        require(number <= count as u64, "lists slots that do not exist").map(|()| number as usize)
    };
    Ok(match coverage {
        Coverage::Nothing => 0..0,
        Coverage::Whole => 0..usize::MAX,
        Coverage::Span | Coverage::Run => {
            let start = code(HeaderField::SpanStart, span.start)?;
            match code(HeaderField::SpanLength, span.len())? {
                0 => 0..usize::MAX,
                length => start..start + length,
            }
        }
    })
}

#[inline(always)]
fn presence_context(history: &History, baseline: &Baseline, follows_present: bool) -> Context {
    Context::presence(
        baseline.ticks_until(history.totals.newest_tick),
        baseline.gaps,
        follows_present,
    )
}

/// The last action, slot and id that a packet has named. The next of each is coded against it.
struct Names {
    action: u8,
    slot: u64,
    id: u64,
}

impl Names {
    fn new(history: &History) -> Self {
        Self { action: END, slot: 0, id: history.totals.last_opened }
    }

    fn code_action(&mut self, coder: &mut impl Coder, action: u8) -> Result<u8, PacketError> {
        self.action = coder.symbol(Context::action_after(self.action), action)?;
        Ok(self.action)
    }

    fn code_slot(&mut self, coder: &mut impl Coder, slot: u64) -> Result<u64, PacketError> {
        code_next(coder, HeaderField::Slot, &mut self.slot, slot)
    }

    fn code_id(&mut self, coder: &mut impl Coder, id: u64) -> Result<u64, PacketError> {
        code_next(coder, HeaderField::Id, &mut self.id, id)
    }
}

/// Codes a number by its distance from the one after `last`.
fn code_next(
    coder: &mut impl Coder,
    field: HeaderField,
    last: &mut u64,
    number: u64,
) -> Result<u64, PacketError> {
    let expected = last.wrapping_add(1);
    let distance =
        coder.signed(Context::header_field(field), number.wrapping_sub(expected) as i64)?;
    *last = expected.wrapping_add_signed(distance);
    Ok(*last)
}
