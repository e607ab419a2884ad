mod members;

use alloc::string::ToString;

use serde::ser::{self, Serialize};

use self::members::Members;
use super::reserved::{Numbers, Reserved};
use crate::{BitWriter, EncodeError, Lossless, Wire, format::Varint};

type Written = Result<(), EncodeError>;

impl ser::Error for EncodeError {
    fn custom<T: core::fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

pub(super) struct Packer<'a, 'w> {
    pub writer: &'a mut BitWriter<'w>,
    pub limit: usize,
    /// Within a quantised type, where its numbers are collected.
    pub numbers: Option<&'a mut Numbers>,
}

impl<'a, 'w> Packer<'a, 'w> {
    fn member<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let (limit, numbers) = (self.limit, self.numbers.as_deref_mut());
        self.writer.nested(|writer| value.serialize(Packer { writer, limit, numbers }))
    }

    fn float(self, value: f64, plain: impl Wire) -> Written {
        let Some(numbers) = self.numbers else {
            return plain.write_wire(&Lossless, self.writer);
        };
        numbers.floats[numbers.len % 4] = value;
        numbers.len += 1;
        Ok(())
    }

    fn members(
        self,
        owner: &'static str,
        variant: &'static str,
        len: Option<usize>,
    ) -> Members<'a, 'w> {
        Members { packer: self, owner, variant, len, index: 0, start: 0 }
    }

    /// A length is written one too high, since zero stands for a sequence of unknown length.
    fn counted(self, len: Option<usize>) -> Result<Members<'a, 'w>, EncodeError> {
        let kept = len.map(|len| self.writer.fit_len(len, self.limit)).transpose()?;
        self.writer.write_varint(kept.map_or(0, |len| len as u64 + 1));
        Ok(self.members("", "", len))
    }
}

macro_rules! primitives {
    ($format:ident: $($method:ident $ty:ty),*) => {$(
        fn $method(self, value: $ty) -> Written { value.write_wire(&$format, self.writer) }
    )*};
}

impl<'a, 'w> ser::Serializer for Packer<'a, 'w> {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Members<'a, 'w>;
    type SerializeTuple = Members<'a, 'w>;
    type SerializeTupleStruct = Members<'a, 'w>;
    type SerializeTupleVariant = Members<'a, 'w>;
    type SerializeMap = Members<'a, 'w>;
    type SerializeStruct = Members<'a, 'w>;
    type SerializeStructVariant = Members<'a, 'w>;

    primitives!(Lossless: serialize_bool bool, serialize_u8 u8, serialize_i8 i8, serialize_char char);
    primitives!(Lossless: serialize_u128 u128, serialize_i128 i128);
    primitives!(Varint: serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    primitives!(Varint: serialize_i16 i16, serialize_i32 i32);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_i64(self, value: i64) -> Written {
        match self.numbers {
            Some(numbers) => numbers.integer = Some(value),
            None => self.writer.write_zigzag(value),
        }
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Written {
        self.float(value.into(), value)
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.float(value, value)
    }

    fn serialize_str(self, text: &str) -> Written {
        self.writer.write_str(text, self.limit)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        let len = self.writer.write_len(bytes.len(), self.limit)?;
        self.writer.write_aligned(&bytes[..len]);
        Ok(())
    }

    fn serialize_none(self) -> Written {
        self.serialize_bool(false)
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Written {
        self.writer.write_bit(true);
        self.member(value)
    }

    fn serialize_unit(self) -> Written {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Written {
        self.serialize_u32(index)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        name: &'static str,
        value: &T,
    ) -> Written {
        let Some(format) = Reserved::parse(name) else {
            return self.member(value);
        };
        let mut numbers = Numbers::default();
        value.serialize(Packer {
            writer: self.writer,
            limit: self.limit,
            numbers: Some(&mut numbers),
        })?;
        format.write(&numbers, self.writer)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        owner: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        self.writer.write_varint(index.into());
        self.member(value).map_err(|error| error.in_field(owner, variant))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Members<'a, 'w>, EncodeError> {
        self.counted(len)
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a, 'w>, EncodeError> {
        Ok(self.members("", "", None))
    }

    fn serialize_tuple_struct(
        self,
        owner: &'static str,
        _: usize,
    ) -> Result<Members<'a, 'w>, EncodeError> {
        Ok(self.members(owner, "", None))
    }

    fn serialize_tuple_variant(
        self,
        owner: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a, 'w>, EncodeError> {
        self.writer.write_varint(index.into());
        Ok(self.members(owner, variant, None))
    }

    fn serialize_struct(
        self,
        owner: &'static str,
        _: usize,
    ) -> Result<Members<'a, 'w>, EncodeError> {
        Ok(self.members(owner, "", None))
    }

    fn serialize_struct_variant(
        self,
        owner: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a, 'w>, EncodeError> {
        self.writer.write_varint(index.into());
        Ok(self.members(owner, variant, None))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Members<'a, 'w>, EncodeError> {
        if len.is_none() {
            return Err(EncodeError::new(
                "a map of unknown length, such as `#[serde(flatten)]` makes, needs a format that describes itself",
            ));
        }
        self.counted(len)
    }
}
