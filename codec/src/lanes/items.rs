use alloc::vec::Vec;

use crate::{BitReader, DecodeError, wire::length::within_limit};

/// A variable-length part of a row: a list of byte strings.
///
/// A list or a map has an item for each element, so that only the changed ones need to be sent. A
/// string or an opaque value is a single item. An empty part stands for the field's empty value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Items {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    form: ItemForm,
}

/// How a part's items are read. Only a part on its way from a [mapping](crate::mapping) to a Rust type is
/// not plain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum ItemForm {
    #[default]
    Plain,
    /// The field's length limit does not apply.
    AnyLength,
    /// Nor does it here, and each item is in the wide form.
    Wide,
}

impl Items {
    pub(crate) fn of<'a>(items: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut all = Self::default();
        items.into_iter().for_each(|item| all.push(item));
        all
    }

    pub(crate) fn in_form(self, form: ItemForm) -> Self {
        Self { form, ..self }
    }

    /// The limit on the part's length, in a field with the limit `own`.
    pub(super) fn limit(&self, own: usize) -> usize {
        if self.form == ItemForm::Plain { own } else { usize::MAX }
    }

    pub(super) fn is_wide(&self) -> bool {
        self.form == ItemForm::Wide
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no item.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The length of all items together.
    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    /// The item at `index`.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        (index < self.len()).then(|| self.item(index))
    }

    /// The items in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| self.item(index))
    }

    /// Appends an item.
    pub fn push(&mut self, item: &[u8]) {
        self.bytes.extend_from_slice(item);
        self.ends.push(self.bytes.len());
    }

    /// Removes every item, keeping the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// Appends as an item the bytes that `write` adds to the list that it is given.
    pub(super) fn push_with<E>(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.bytes.len();
        write(&mut self.bytes).inspect_err(|_| self.bytes.truncate(start))?;
        self.ends.push(self.bytes.len());
        Ok(())
    }

    /// Decodes every item, of which there may be `limit`.
    pub(super) fn decode_each<T>(
        &self,
        limit: usize,
        mut read: impl FnMut(&mut BitReader<'_>) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>, DecodeError> {
        within_limit(0, self.len() as u64, self.limit(limit))?;
        let decode = |(index, item)| {
            Self::decode_item(item, &mut read).map_err(|error| error.in_element(index))
        };
        self.iter().enumerate().map(decode).collect()
    }

    pub(super) fn decode_item<T>(
        item: &[u8],
        read: impl FnOnce(&mut BitReader<'_>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let mut reader = BitReader::new(item);
        let value = read(&mut reader)?;
        reader.finish().map(|()| value)
    }

    /// The item of a part that may have one at most.
    pub(super) fn only(&self) -> Result<Option<&[u8]>, DecodeError> {
        within_limit(0, self.len() as u64, 1).map(|_| self.get(0))
    }

    fn item(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }
}
