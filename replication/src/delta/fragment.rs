//! An actor's entries that are larger than the room for them, as a message for a reliable stream.
//!
//! History moves on while its segments travel, so the message needs no baseline. It has its tick, and for
//! each entry the id, the type plus one or zero for a close, and the metadata. An open goes on with its
//! lanes and its parts. All numbers are byte varints. The last byte is not zero: the sender takes a
//! message back by sending zeros for the rest of it.

use std::sync::Arc;

use super::{
    diff,
    entry::{Action, Entry},
    layout::{RowLayout, RowLayouts},
};
use crate::{
    base::{
        PacketError, Tick, checked_id,
        limits::{MAX_INLINE_VALUE, MAX_SUBOBJECTS},
        put, require, take, take_bytes,
    },
    schema::{EMPTY_PART, Protocol, Row, Schema, is_large, large_part_marker},
    world::{CloseReason, RowStore, Rows},
};

/// The length of a message for an actor with all the subobjects that it can have.
pub(super) fn longest_message(protocol: &Protocol) -> usize {
    let longest =
        |schema: &Schema| 10 * schema.lane_count() + 2 * schema.part_count() * MAX_INLINE_VALUE;
    (MAX_SUBOBJECTS + 1) * (protocol.schemas().iter().map(longest).max().unwrap_or(0) + 128)
}

/// Writes entries that are all of one tick, and none of them an update.
pub(super) fn write(
    layouts: &RowLayouts,
    rows: Rows,
    entries: &mut [Entry],
    tick: Tick,
) -> Vec<u8> {
    let (mut message, mut changes) = (Vec::new(), Vec::new());
    put(&mut message, tick.get());
    for entry in entries {
        put(&mut message, entry.id.to_bits());
        put(&mut message, if entry.is_close() { 0 } else { u64::from(entry.kind.0) + 1 });
        let write = |_, number| {
            put(&mut message, number);
            Ok(number)
        };
        entry.code_metadata(write).expect("only reading can fail");
        if entry.is_close() {
            continue;
        }
        let row = rows.get(entry.row, &layouts.of(entry.kind).schema);
        row.lanes.iter().for_each(|&lane| put(&mut message, lane));
        for part in row.parts {
            changes.clear();
            if !is_large(part) {
                diff::write(&EMPTY_PART, part, &mut changes);
            }
            put(&mut message, if is_large(part) { 0 } else { changes.len() + 1 });
            message.extend_from_slice(&changes);
        }
    }
    message.push(1);
    message
}

/// Appends the entries of a message that a packet of tick `latest` completed.
pub(super) fn read(
    layouts: &RowLayouts,
    store: &mut RowStore,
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
        let mut entry =
            Entry::new(checked_id(take(&mut message)?)?, Action::Close(CloseReason::Left), tick);
        if let Some(number) = take::<u64>(&mut message)?.checked_sub(1) {
            (entry.action, entry.kind) =
                (Action::Open(Box::default()), layouts.checked_type(number)?);
        }
        entry.code_metadata(|_, _| take(&mut message))?;
        if !entry.is_close() {
            entry.row = store.insert_released(
                entry.kind,
                read_row(layouts.of(entry.kind), &mut message)?.as_ref(),
            );
        }
        entries.push(entry);
    }
    Ok(())
}

fn read_row(layout: &RowLayout, message: &mut &[u8]) -> Result<Row, PacketError> {
    let lanes = layout.lanes.iter().map(|_| take(message)).collect::<Result<Vec<_>, _>>()?;
    layout.check(&lanes)?;
    let parts =
        (0..layout.schema.part_count()).map(|_| match take::<u64>(message)?.checked_sub(1) {
            Some(length) => {
                diff::apply(&EMPTY_PART, take_bytes(message, length)?, MAX_INLINE_VALUE)
                    .map(Arc::new)
            }
            None => Ok(large_part_marker()),
        });
    Ok(Row { lanes, parts: parts.collect::<Result<_, _>>()? })
}
