use alloc::{format, string::ToString};

use serde::ser::{self, Serialize};

use super::{Packer, Written};
use crate::EncodeError;

/// Writes the fields of a struct or a tuple, or the elements of a sequence or a map.
pub(in crate::serde_bits) struct Members<'a, 'w> {
    pub(super) packer: Packer<'a, 'w>,
    pub(super) owner: &'static str,
    pub(super) variant: &'static str,
    /// The number of elements that was announced.
    pub(super) len: Option<usize>,
    pub(super) index: usize,
    /// The bit at which the current element began.
    pub(super) start: usize,
}

impl Members<'_, '_> {
    fn field<T: Serialize + ?Sized>(&mut self, name: impl ToString, value: &T) -> Written {
        self.index += 1;
        self.packer.member(value).map_err(|error| {
            error.in_field("", &name.to_string()).in_field(self.owner, self.variant)
        })
    }

    /// Writes an element or half of an entry, unless a replicated field was cut before it.
    fn piece<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        if self.index >= self.packer.limit {
            return Ok(());
        }
        self.packer.member(value).map_err(|error| error.in_element(self.index))
    }

    fn last_piece<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.piece(value)?;
        if self.index < self.packer.limit && self.packer.writer.position() == self.start {
            self.packer.writer.write_bit(false);
        }
        self.index += 1;
        Ok(())
    }

    fn end_elements(self) -> Written {
        match self.len {
            Some(len) if len == self.index => Ok(()),
            Some(len) => Err(EncodeError::new(format!(
                "{len} elements were announced and {} came",
                self.index
            ))),
            None => {
                self.packer.writer.write_bit(false);
                self.packer.writer.fit_len(self.index, self.packer.limit).map(drop)
            }
        }
    }
}

impl ser::SerializeSeq for Members<'_, '_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        if self.len.is_none() && self.index < self.packer.limit {
            self.packer.writer.write_bit(true);
        }
        self.start = self.packer.writer.position();
        self.last_piece(value)
    }

    fn end(self) -> Written {
        self.end_elements()
    }
}

impl ser::SerializeMap for Members<'_, '_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.start = self.packer.writer.position();
        self.piece(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.last_piece(value)
    }

    fn end(self) -> Written {
        self.end_elements()
    }
}

macro_rules! fields {
    (numbered $trait:ident $method:ident) => {
        fields!($trait {
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.field(self.index, value)
            }
        });
    };
    (named $trait:ident) => {
        fields!($trait {
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> Written {
                self.field(name, value)
            }

            fn skip_field(&mut self, name: &'static str) -> Written {
                let text = "`skip_serializing_if` needs a format that describes itself";
                Err(EncodeError::new(text).in_field("", name).in_field(self.owner, self.variant))
            }
        });
    };
    ($trait:ident { $($methods:tt)* }) => {
        impl ser::$trait for Members<'_, '_> {
            type Ok = ();
            type Error = EncodeError;

            $($methods)*

            fn end(self) -> Written {
                Ok(())
            }
        }
    };
}
fields!(numbered SerializeTuple serialize_element);
fields!(numbered SerializeTupleStruct serialize_field);
fields!(numbered SerializeTupleVariant serialize_field);
fields!(named SerializeStruct);
fields!(named SerializeStructVariant);
