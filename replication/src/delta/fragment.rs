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
        read_bytes, read_varint, require, write_varint,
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
    write_varint(&mut message, tick.get());
    for entry in entries {
        write_varint(&mut message, entry.id.to_bits());
        write_varint(&mut message, if entry.is_close() { 0 } else { u64::from(entry.kind.0) + 1 });
        let write = |_, number| {
            write_varint(&mut message, number);
            Ok(number)
        };
        entry.code_metadata(write).expect("only reading can fail");
        if entry.is_close() {
            continue;
        }
        let schema = &layouts.of(entry.kind).schema;
        rows.rounded(entry.row, schema).iter().for_each(|&lane| write_varint(&mut message, lane));
        for part in rows.get(entry.row, schema).parts {
            changes.clear();
            if !is_large(part) {
                diff::write(&EMPTY_PART, part, &mut changes);
            }
            write_varint(&mut message, if is_large(part) { 0 } else { changes.len() + 1 });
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
    let tick = Tick::new(read_varint(&mut message)?);
    require(tick <= latest, "completes an update from the future")?;
    while !message.is_empty() {
        let mut entry = Entry::new(
            checked_id(read_varint(&mut message)?)?,
            Action::Close(CloseReason::Left),
            tick,
        );
        if let Some(number) = read_varint::<u64>(&mut message)?.checked_sub(1) {
            (entry.action, entry.kind) =
                (Action::Open(Box::default()), layouts.checked_type(number)?);
        }
        entry.code_metadata(|_, _| read_varint(&mut message))?;
        if !entry.is_close() {
            let row = read_row(layouts.of(entry.kind), &mut message)?;
            entry.row = store.insert_collectable(entry.kind, row.as_ref()).at(entry.level);
        }
        entries.push(entry);
    }
    Ok(())
}

fn read_row(layout: &RowLayout, message: &mut &[u8]) -> Result<Row, PacketError> {
    let lanes = layout.lanes.iter().map(|_| read_varint(message)).collect::<Result<Vec<_>, _>>()?;
    layout.check(&lanes)?;
    let parts = (0..layout.schema.part_count()).map(|_| {
        match read_varint::<u64>(message)?.checked_sub(1) {
            Some(length) => {
                diff::apply(&EMPTY_PART, read_bytes(message, length)?, MAX_INLINE_VALUE)
                    .map(Arc::new)
            }
            None => Ok(large_part_marker()),
        }
    });
    Ok(Row { lanes, parts: parts.collect::<Result<_, _>>()? })
}
