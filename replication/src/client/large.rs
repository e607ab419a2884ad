//! The large values that have arrived ahead of the rows that name them.

use std::{collections::BTreeMap, sync::Arc};

use tickwire_codec::NetId;

use crate::{
    base::{
        PacketError,
        limits::{MAX_LARGE_VALUES, MAX_VALUE},
        require,
    },
    delta::diff,
    messages::Chunk,
    schema::{Part, empty_part, size_of_part},
};

/// What a value counts as beside its bytes, so that empty ones reach the limit too.
const OVERHEAD: usize = 256;

struct LargeValue {
    newest: Part,
    /// The changes so far of the version after it.
    arriving: Vec<u8>,
}

impl LargeValue {
    fn size(&self) -> usize {
        OVERHEAD + size_of_part(&self.newest) + self.arriving.len()
    }
}

#[derive(Default)]
pub(super) struct LargeValues {
    /// By object and part.
    values: BTreeMap<(NetId, usize), LargeValue>,
    size: usize,
}

impl LargeValues {
    pub fn get(&self, id: NetId, part: usize) -> Part {
        self.values.get(&(id, part)).map_or_else(empty_part, |value| value.newest.clone())
    }

    pub fn take(&mut self, chunk: Chunk) -> Result<(), PacketError> {
        match chunk {
            Chunk::DropAll => *self = Self::default(),
            Chunk::Drop(id) => {
                while let Some(key) =
                    self.values.range((id, 0)..=(id, usize::MAX)).next().map(|(&key, _)| key)
                {
                    self.size -= self.values.remove(&key).map_or(0, |value| value.size());
                }
            }
            Chunk::Bytes { id, part, is_first, is_last, is_fresh, bytes } => {
                self.size -= self.values.get(&(id, part)).map_or(0, LargeValue::size);
                let value = self
                    .values
                    .entry((id, part))
                    .or_insert_with(|| LargeValue { newest: empty_part(), arriving: Vec::new() });
                if is_first {
                    value.arriving.clear();
                }
                value.arriving.extend_from_slice(bytes);
                let (base, changes) = (
                    if is_fresh { empty_part() } else { value.newest.clone() },
                    is_last.then(|| std::mem::take(&mut value.arriving)),
                );
                let applied = changes.map(|changes| {
                    diff::apply(&base, &changes, MAX_VALUE)
                        .map(|items| value.newest = Arc::new(items))
                });
                self.size += value.size();
                applied.transpose()?;
            }
        }
        require(self.size <= MAX_LARGE_VALUES, "brings more large values than a client holds")
    }
}
