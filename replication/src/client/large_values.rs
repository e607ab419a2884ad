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
    schema::{Part, empty_part, is_large, size_of_part},
};

/// What a value counts as beside its bytes, so that empty ones reach the limit too.
const OVERHEAD: usize = 256;

struct LargeValue {
    newest: Part,
    /// What has arrived of the diff for the next version.
    diff: Vec<u8>,
}

impl LargeValue {
    fn size(&self) -> usize {
        OVERHEAD + size_of_part(&self.newest) + self.diff.len()
    }
}

#[derive(Default)]
pub(super) struct LargeValues {
    /// By object and index of the part.
    values: BTreeMap<(NetId, usize), LargeValue>,
    /// The sum of the values' sizes.
    size: usize,
}

impl LargeValues {
    /// A row's parts with each large value in place of its marker, or nothing if there is no marker.
    #[inline]
    pub fn resolve(&self, id: NetId, parts: &[Part]) -> Option<Vec<Part>> {
        let newest = |index| self.values.get(&(id, index)).map(|value| value.newest.clone());
        let resolve = |(index, part): (usize, &Part)| {
            if is_large(part) { newest(index).unwrap_or_else(empty_part) } else { part.clone() }
        };
        let has_large = parts.iter().any(|part| is_large(part));
        has_large.then(|| parts.iter().enumerate().map(resolve).collect())
    }

    /// After an error the connection must end.
    pub fn apply(&mut self, chunk: Chunk) -> Result<(), PacketError> {
        match chunk {
            Chunk::DropAll => *self = Self::default(),
            Chunk::Drop(id) => {
                while let Some((&key, _)) = self.values.range((id, 0)..=(id, usize::MAX)).next() {
                    self.remove(key);
                }
            }
            Chunk::Bytes { id, part, is_first, is_last, is_fresh, bytes } => {
                let blank = || LargeValue { newest: empty_part(), diff: Vec::new() };
                let mut value = self.remove((id, part)).unwrap_or_else(blank);
                if is_first {
                    value.diff.clear();
                }
                value.diff.extend_from_slice(bytes);
                if is_last {
                    let base = if is_fresh { empty_part() } else { value.newest };
                    let newest = Arc::new(diff::apply(&base, &value.diff, MAX_VALUE)?);
                    value = LargeValue { newest, diff: Vec::new() };
                }
                self.size += value.size();
                self.values.insert((id, part), value);
            }
        }
        require(self.size <= MAX_LARGE_VALUES, "brings more large values than a client holds")
    }

    fn remove(&mut self, key: (NetId, usize)) -> Option<LargeValue> {
        self.values.remove(&key).inspect(|value| self.size -= value.size())
    }
}
