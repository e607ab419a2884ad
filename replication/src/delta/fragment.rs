//! A channel's entries that are larger than the room for them, as a message for the stream's pipe.
//!
//! History moves on while the pieces travel, so the message stands alone. It has its tick, and for
//! each entry the id, the type plus one or zero for a close, and the label. An open goes on with its
//! lanes and its parts. All numbers are byte varints. The last byte is not zero: the
//! sender takes a message back by sending zeros for the rest of it.

use std::sync::Arc;

use tickwire_codec::lanes::Items;

use super::{
    Action, Entry, Snapshot,
    addressing::{checked_id, checked_type},
    diff,
    history::History,
    label, row,
};
use crate::{
    PacketError, Protocol, Schema, Tick,
    bytes::{put, take, take_bytes},
    error::require,
    limits::{MAX_INLINE_VALUE, MAX_SUBOBJECTS},
    schema::TypeIndex,
};

/// An actor with all the subobjects that it can have, and as many again that are closing.
pub(super) fn longest_message(protocol: &Protocol) -> usize {
    let longest =
        |schema: &Schema| 10 * schema.lane_count() + 2 * schema.part_count() * MAX_INLINE_VALUE;
    (MAX_SUBOBJECTS + 1) * (protocol.schemas().iter().map(longest).max().unwrap_or(0) + 128)
}

/// Writes entries that are all of one tick, and none of them an update.
pub(super) fn write(entries: &[Entry], tick: Tick, message: &mut Vec<u8>) {
    put(message, tick.get());
    let mut changes = Vec::new();
    for entry in entries {
        put(message, entry.id.to_bits());
        let kind = if entry.action == Action::Close { 0 } else { u64::from(entry.kind.0) + 1 };
        put(message, kind);
        label::code(entry, |_, number| {
            put(message, number);
            Ok(number)
        })
        .expect("only reading can fail");
        entry.lanes().iter().for_each(|&value| put(message, value));
        for part in entry.parts() {
            changes.clear();
            part.iter().for_each(|items| diff::write(&Items::default(), items, &mut changes));
            put(message, part.as_ref().map_or(0, |_| changes.len() + 1));
            message.extend_from_slice(&changes);
        }
    }
    message.push(1);
}

/// Appends the entries of a message that a packet of tick `latest` completed.
pub(super) fn read(
    history: &History,
    latest: Tick,
    mut message: &[u8],
    entries: &mut Vec<Entry>,
) -> Result<(), PacketError> {
    if message.split_off_last().is_none_or(|&last| last == 0) {
        return Ok(());
    }
    let tick = Tick::new(take(&mut message)?);
    require(tick <= latest, "completes an update from the future")?;
    while !message.is_empty() {
        let (id, kind) = (checked_id(take(&mut message)?)?, take::<u64>(&mut message)?);
        let mut entry = Entry::new(id, Action::Close, TypeIndex::default(), tick, None);
        if let Some(number) = kind.checked_sub(1) {
            (entry.action, entry.kind) = (Action::Open, checked_type(history, number)?);
        }
        (entry.label, entry.shift) = label::code(&entry, |_, _| take(&mut message))?;
        if entry.action == Action::Open {
            entry.row = Some(Arc::new(read_row(history, entry.kind, &mut message)?));
        }
        entries.push(entry);
    }
    Ok(())
}

fn read_row(
    history: &History,
    kind: TypeIndex,
    message: &mut &[u8],
) -> Result<Snapshot, PacketError> {
    let layout = history.layouts.of(kind);
    let lanes = layout.codes.iter().map(|_| take(message)).collect::<Result<Vec<_>, _>>()?;
    let mut parts = vec![None; layout.schema.part_count()];
    for part in &mut parts {
        if let Some(length) = take::<u64>(message)?.checked_sub(1) {
            let changes = take_bytes(message, length)?;
            *part = Some(Arc::new(diff::apply(&Items::default(), changes, MAX_INLINE_VALUE)?));
        }
    }
    row::check(layout, &lanes)?;
    Ok(Snapshot::new(kind, &lanes, &parts))
}
