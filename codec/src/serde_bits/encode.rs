//! Chooses a value's form, by reading back what was written.
//!
//! Serde's attributes are invisible to a format, and many make `Serialize` and `Deserialize` disagree
//! on positions. So the positional form is used only if it proves to give the value back, else the
//! named form if that does, and else the value is refused.

use alloc::{format, string::ToString, vec::Vec};
use core::{any::type_name, mem::discriminant};

use serde::Serialize;

use super::{
    named, order, positional,
    read_back::{Names, ReadBackLog, is_placeholder},
    tree::{Builder, Node, changed},
};
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Problem,
    error::{DecodeResult, EncodeResult},
};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Positional,
    Named,
}

impl Form {
    fn write(self, tree: &Node<'_>, writer: &mut BitWriter<'_>) -> EncodeResult {
        match self {
            Self::Positional => positional::write(tree, writer),
            Self::Named => named::write(tree, writer),
        }
    }
}

/// Why a form is not known to give a value back.
enum ReadBackError {
    Wrong(EncodeError),
    /// The type needs strings that it can borrow, and placeholders would not do.
    Unchecked,
}

/// Writes values that are to be read as a `T`.
pub(super) struct Encoder<'a, T> {
    pub limit: usize,
    /// The type's real decoder.
    pub read: &'a dyn Fn(&mut BitReader<'_>, &ReadBackLog) -> DecodeResult<T>,
    /// The value that is being written, if it is a `T` itself.
    pub original: Option<&'a T>,
}

impl<T: Serialize> Encoder<'_, T> {
    pub fn write<V: Serialize + ?Sized>(
        &self,
        value: &V,
        writer: &mut BitWriter<'_>,
    ) -> EncodeResult {
        // A string is padded to a whole byte, so the copy that is read back starts at the same bit of one.
        let offset = writer.position() as u32 % 8;
        let (form, mut tree) = self.choose(value, offset, writer)?;
        order::sort_unordered_maps(&mut tree, |reordered| {
            let read = self.read_back(reordered, form, offset, &ReadBackLog::default()).ok()?;
            self.tree_of(&read, form).ok()
        });
        form.write(&tree, writer)
    }

    fn choose<V: Serialize + ?Sized>(
        &self,
        value: &V,
        offset: u32,
        writer: &mut BitWriter<'_>,
    ) -> Result<(Form, Node<'static>), EncodeError> {
        let (mut positional, log) =
            (Builder::build(value, self.limit, false, writer)?, ReadBackLog::default());
        let round_trips = self.check(&positional, Form::Positional, offset, &log).is_ok();
        if round_trips && has_expected_names(&mut positional, &log) {
            return Ok((Form::Positional, positional));
        }
        let named = Builder::build(value, self.limit, true, writer)
            .map(|named| (self.check(&named, Form::Named, offset, &ReadBackLog::default()), named));
        match named {
            Ok((Ok(()), named)) => Ok((Form::Named, named)),
            // The type's fields have other names for `Serialize` than for `Deserialize`.
            _ if round_trips => Ok((Form::Positional, positional)),
            // With names no value can land in another's place, even if that cannot be checked.
            Ok((Err(ReadBackError::Unchecked), named)) => Ok((Form::Named, named)),
            Ok((Err(ReadBackError::Wrong(error)), _)) | Err(error) => Err(error),
        }
    }

    fn check(
        &self,
        tree: &Node<'static>,
        form: Form,
        offset: u32,
        log: &ReadBackLog,
    ) -> Result<(), ReadBackError> {
        let value = self.read_back(tree, form, offset, log)?;
        let mut read = self.tree_of(&value, form).map_err(ReadBackError::Wrong)?;
        tree.compare(&read).map_err(|error| {
            // A placeholder that is gone was parsed, or merged with another as a map's key.
            let mut kept = 0;
            read.walk(&mut |node| kept += usize::from(is_placeholder(node)));
            if kept < log.placeholders.get() {
                ReadBackError::Unchecked
            } else {
                ReadBackError::Wrong(error)
            }
        })?;
        let may_be_untagged = form == Form::Named || *tree == Node::Unit;
        if may_be_untagged && self.is_another_variant(&value) {
            return changed().map_err(ReadBackError::Wrong);
        }
        Ok(())
    }

    fn read_back(
        &self,
        tree: &Node<'_>,
        form: Form,
        offset: u32,
        log: &ReadBackLog,
    ) -> Result<T, ReadBackError> {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::appending(&mut bytes);
        writer.write_bits(0, offset);
        form.write(tree, &mut writer).map_err(ReadBackError::Wrong)?;
        let end = writer.position();
        writer.finish().map_err(ReadBackError::Wrong)?;

        let mut reader = BitReader::new(&bytes);
        let value = reader.skip(offset).and_then(|()| (self.read)(&mut reader, log));
        let value = value.map_err(|error| unreadable(&error, log.placeholders.get() > 0))?;
        if reader.position() != end {
            changed().map_err(ReadBackError::Wrong)?;
        }
        Ok(value)
    }

    fn tree_of(&self, value: &T, form: Form) -> Result<Node<'static>, EncodeError> {
        Builder::build(value, usize::MAX, form == Form::Named, &mut BitWriter::new(&mut []))
    }

    /// Two variants of an untagged enum may serialize alike, and only the outermost value can be
    /// asked which it is. A `Cow` is the same value as either variant.
    fn is_another_variant(&self, read: &T) -> bool {
        self.original.is_some_and(|original| discriminant(original) != discriminant(read))
            && !type_name::<T>().starts_with("alloc::borrow::Cow<")
    }
}

/// Whether the reader knows each field that is written. If not, a field with `skip_deserializing` may
/// have filled the place of one with `skip_serializing`, which no comparison shows.
fn has_expected_names(tree: &mut Node<'_>, log: &ReadBackLog) -> bool {
    let (structs, mut is_expected) = (log.structs.borrow(), true);
    tree.walk(&mut |node| {
        if let Node::Struct(fields) = node {
            let has_all = |names: &Names| fields.iter().all(|(name, _)| names.contains(name));
            is_expected &= structs.iter().any(has_all);
        }
    });
    is_expected
}

/// Tells the errors that may be due to placeholders from the others, by serde's own wording.
fn unreadable(error: &DecodeError, has_placeholders: bool) -> ReadBackError {
    if let too_deep @ Problem::TooDeep(_) = error.problem() {
        return ReadBackError::Wrong(EncodeError::new(too_deep.clone()));
    }
    let problem = error.problem().to_string();
    let is_about_names = ["missing field", "unknown field", "duplicate field", "unknown variant"]
        .iter()
        .any(|start| problem.starts_with(start));
    if problem.contains("expected a borrowed") || (has_placeholders && !is_about_names) {
        return ReadBackError::Unchecked;
    }
    let text = format!("the type's `Deserialize` refuses what its `Serialize` writes: {problem}");
    ReadBackError::Wrong(EncodeError::new(text).in_field("", &error.field()))
}
