//! The messages of the stream of large values.

use tickwire_codec::NetId;

use crate::base::{PacketError, checked_id, read_varint, write_varint};

#[derive(Debug)]
pub(crate) enum Chunk<'a> {
    /// The next bytes of the diff for a value's new version: against nothing if `is_fresh`, else against the last
    /// version that arrived.
    Bytes { id: NetId, part: usize, is_first: bool, is_last: bool, is_fresh: bool, bytes: &'a [u8] },
    /// The object's large values are no longer needed.
    Drop(NetId),
    /// No large value is needed any longer, because history has restarted.
    DropAll,
}

impl<'a> Chunk<'a> {
    /// The most bytes in a chunk, with its head.
    pub const MAX_LENGTH: usize = 4096;

    /// Writes the head, and returns the bytes that follow it.
    pub(super) fn write_head(&self, head: &mut impl Extend<u8>) -> &'a [u8] {
        match *self {
            Self::DropAll => write_varint(head, 0u8),
            Self::Drop(id) => {
                [1, id.to_bits()].into_iter().for_each(|number| write_varint(head, number))
            }
            Self::Bytes { id, part, is_first, is_last, is_fresh, bytes } => {
                let flags = u8::from(is_first) << 2 | u8::from(is_last) << 1 | u8::from(is_fresh);
                write_varint(head, (part + 1) << 3 | usize::from(flags));
                write_varint(head, id.to_bits());
                return bytes;
            }
        }
        &[]
    }

    pub fn read(mut bytes: &'a [u8]) -> Result<Self, PacketError> {
        let head: u16 = read_varint(&mut bytes)?;
        if head == 0 {
            return Ok(Self::DropAll);
        }
        let id = checked_id(read_varint(&mut bytes)?)?;
        let [is_first, is_last, is_fresh] = [4, 2, 1].map(|bit| head & bit != 0);
        Ok(match usize::from(head >> 3).checked_sub(1) {
            Some(part) => Self::Bytes { id, part, is_first, is_last, is_fresh, bytes },
            None => Self::Drop(id),
        })
    }
}
