//! How a quantised type tells the bit-packed serializer its format.
//!
//! To every serde format it is a newtype around plain numbers. The newtype's name spells out the
//! format, and only the bit-packed one reads it.

use alloc::{boxed::Box, vec::Vec};
use core::{fmt, marker::PhantomData};

use serde::{
    Deserializer, Serialize, Serializer,
    de::{self, SeqAccess, Visitor},
    ser::SerializeTuple,
};

use super::tree::{Node, Primitive, Quantised};
use crate::{
    AngleQuantiser, BitReader, BitWriter, Components, DecodeError, EncodeError, HalfQuantiser,
    IntegerRange, RotationQuantiser, ScalarQuantiser, UnitQuantiser, Wire,
};

const PREFIX: &str = "TickwireQuantised";
const WORDS: usize = 5;
pub(crate) const NAME_LEN: usize = PREFIX.len() + 16 * WORDS;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Stepped,
    Fixed,
    Half,
    Radians,
    Degrees,
    Rotation,
    Unit,
    Integer,
}

/// The prefix, and then the kind, the number of components and the parameters in hexadecimal.
pub(crate) const fn format_name(kind: Kind, len: usize, [a, b, c]: [i64; 3]) -> [u8; NAME_LEN] {
    assert!(len >= 1 && len <= 4, "under serde a quantised type has one to four components");
    let (words, mut name, mut at) = ([kind as i64, len as i64, a, b, c], [0; NAME_LEN], 0);
    name.split_at_mut(PREFIX.len()).0.copy_from_slice(PREFIX.as_bytes());
    while at < 16 * WORDS {
        name[PREFIX.len() + at] =
            b"0123456789abcdef"[(words[at / 16] >> (60 - at % 16 * 4)) as usize & 15];
        at += 1;
    }
    name
}

pub(crate) const fn text(name: &[u8]) -> &str {
    match str::from_utf8(name) {
        Ok(name) => name,
        Err(_) => unreachable!(),
    }
}

/// The numbers within a quantised type.
#[derive(Default)]
pub(super) struct Numbers {
    pub floats: [f64; 4],
    pub len: usize,
    pub integer: Option<i64>,
}

/// The format that a quantised type's name spells out.
#[derive(Clone, Copy)]
pub(super) enum QuantisedFormat {
    Scalar(ScalarQuantiser, usize),
    Half(HalfQuantiser, usize),
    Angle(AngleQuantiser, usize),
    Rotation(RotationQuantiser),
    Unit(UnitQuantiser, usize),
    Integer(IntegerRange),
}

/// Calls `$floats::<N, _>(format, ..)` with the right length and format.
macro_rules! dispatch {
    ($reserved:expr, $floats:ident($($argument:expr),*), $range:ident => $integer:expr) => {
        match $reserved {
            QuantisedFormat::Scalar(format, len) => dispatch!(@ len, $floats(format $(, $argument)*)),
            QuantisedFormat::Half(format, len) => dispatch!(@ len, $floats(format $(, $argument)*)),
            QuantisedFormat::Angle(format, len) => dispatch!(@ len, $floats(format $(, $argument)*)),
            QuantisedFormat::Rotation(format) => $floats::<4, _>(format $(, $argument)*),
            QuantisedFormat::Unit(format, 2) => $floats::<2, _>(format $(, $argument)*),
            QuantisedFormat::Unit(format, _) => $floats::<3, _>(format $(, $argument)*),
            QuantisedFormat::Integer($range) => $integer,
        }
    };
    (@ $len:ident, $floats:ident $arguments:tt) => {
        match $len {
            1 => $floats::<1, _> $arguments,
            2 => $floats::<2, _> $arguments,
            3 => $floats::<3, _> $arguments,
            _ => $floats::<4, _> $arguments,
        }
    };
}

impl QuantisedFormat {
    pub fn parse(name: &str) -> Option<Self> {
        use Kind::*;
        let digits = name.strip_prefix(PREFIX)?;
        let word = |at: usize| {
            Some(u64::from_str_radix(digits.get(16 * at..16 * at + 16)?, 16).ok()? as i64)
        };
        let kinds = [Stepped, Fixed, Half, Radians, Degrees, Rotation, Unit, Integer];
        let (len, bits) = (word(1)? as usize, word(2)? as u32);
        Some(match kinds.get(word(0)? as usize)? {
            Stepped => Self::Scalar(ScalarQuantiser::with_step(1.0 / f64::from(bits)).ok()?, len),
            Fixed => Self::Scalar(
                ScalarQuantiser::with_bits(word(3)? as f64, word(4)? as f64, bits).ok()?,
                len,
            ),
            Half => Self::Half(HalfQuantiser, len),
            Radians => Self::Angle(AngleQuantiser::radians(bits).ok()?, len),
            Degrees => Self::Angle(AngleQuantiser::degrees(bits).ok()?, len),
            Rotation => Self::Rotation(RotationQuantiser::new(bits).ok()?),
            Unit => Self::Unit(UnitQuantiser::new(bits).ok()?, len),
            Integer => Self::Integer(IntegerRange::new(word(3)?, word(4)?).ok()?),
        })
    }

    /// Encodes `node`, which holds the plain numbers of the type `name`. They are clamped if `outer`
    /// clamps.
    pub fn quantise<'a>(
        self,
        name: &'static str,
        mut node: Node<'a>,
        outer: &mut BitWriter<'_>,
    ) -> Result<Node<'a>, EncodeError> {
        let mut numbers = Numbers::default();
        node.walk(&mut |node| match *node {
            Node::Primitive(Primitive::I64(integer)) => numbers.integer = Some(integer),
            Node::Primitive(primitive) => {
                numbers.floats[numbers.len % 4] = primitive.float().unwrap_or(f64::NAN);
                numbers.len += 1;
            }
            _ => {}
        });
        let mut bits = Vec::new();
        let mut writer = BitWriter::appending(&mut bits);
        writer.checks = outer.checks;
        self.write(&numbers, &mut writer)?;
        outer.has_clamped |= writer.has_clamped;
        let bit_len = writer.position();
        writer.finish()?;

        let rounded = self.read(&mut BitReader::new(&bits));
        let rounded = rounded.map_err(|error| EncodeError::new(error.problem().clone()))?;
        let mut floats = rounded.floats.into_iter();
        node.walk(&mut |node| {
            let Node::Primitive(primitive) = node else { return };
            *primitive = match (rounded.integer, *primitive, floats.next().unwrap_or(0.0)) {
                (Some(integer), ..) => Primitive::I64(integer),
                (None, Primitive::F32(_), float) => Primitive::F32((float as f32).to_bits()),
                (None, _, float) => Primitive::F64(float.to_bits()),
            };
        });
        Ok(Node::Quantised(Box::new(Quantised { name, bits, bit_len, rounded: node })))
    }

    fn write(self, numbers: &Numbers, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        fn floats<const N: usize, F>(
            format: F,
            numbers: &Numbers,
            writer: &mut BitWriter<'_>,
        ) -> Result<(), EncodeError>
        where
            [f64; N]: Wire<F>,
        {
            if numbers.len != N {
                return Err(EncodeError::new("the format does not suit this number of components"));
            }
            core::array::from_fn::<_, N, _>(|at| numbers.floats[at]).write_wire(&format, writer)
        }
        dispatch!(self, floats(numbers, writer), range => numbers.integer.unwrap_or(0).write_wire(&range, writer))
    }

    pub fn read(self, reader: &mut BitReader<'_>) -> Result<Numbers, DecodeError> {
        fn floats<const N: usize, F>(
            format: F,
            reader: &mut BitReader<'_>,
        ) -> Result<Numbers, DecodeError>
        where
            [f64; N]: Wire<F>,
        {
            let mut numbers = Numbers { len: N, ..Numbers::default() };
            numbers.floats[..N].copy_from_slice(&<[f64; N]>::read_wire(&format, reader)?);
            Ok(numbers)
        }
        dispatch!(self, floats(reader), range => Ok(Numbers { integer: Some(i64::read_wire(&range, reader)?), ..Numbers::default() }))
    }
}

/// Whether `T` holds `f32`s, which other formats should then store and print as such.
fn is_single<T: Components>() -> bool {
    T::from_components(&mut || 0.1).component(0) != 0.1
}

/// A lone component as a float, and several as a tuple.
pub(crate) struct Plain<'a, T>(pub &'a T);

impl<T: Components> Serialize for Plain<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match T::LEN {
            1 if is_single::<T>() => serializer.serialize_f32(self.0.component(0) as f32),
            1 => serializer.serialize_f64(self.0.component(0)),
            len => {
                let mut tuple = serializer.serialize_tuple(len)?;
                (0..len).map(|at| self.0.component(at)).try_for_each(|value| {
                    if is_single::<T>() {
                        tuple.serialize_element(&(value as f32))
                    } else {
                        tuple.serialize_element(&value)
                    }
                })?;
                tuple.end()
            }
        }
    }
}

pub(crate) struct FloatsVisitor<T>(pub PhantomData<T>);

impl<'de, T: Components> Visitor<'de> for FloatsVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} numbers", T::LEN)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        let value: f64 = match T::LEN {
            1 if is_single::<T>() => <f32 as de::Deserialize>::deserialize(inner)?.into(),
            1 => de::Deserialize::deserialize(inner)?,
            len => return inner.deserialize_tuple(len, self),
        };
        Ok(T::from_components(&mut || value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tuple: A) -> Result<T, A::Error> {
        let mut floats = [0.0; 4];
        for (at, slot) in floats.iter_mut().enumerate().take(T::LEN) {
            let next = if is_single::<T>() {
                tuple.next_element::<f32>()?.map(f64::from)
            } else {
                tuple.next_element()?
            };
            *slot = next.ok_or_else(|| de::Error::invalid_length(at, &self))?;
        }
        let mut floats = floats.into_iter();
        Ok(T::from_components(&mut || floats.next().unwrap_or(0.0)))
    }
}

pub(crate) struct IntegerVisitor<T>(pub PhantomData<T>);

impl<'de, T: TryFrom<i64>> Visitor<'de> for IntegerVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}", core::any::type_name::<T>())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        let value: i64 = de::Deserialize::deserialize(inner)?;
        value.try_into().map_err(|_| de::Error::invalid_value(de::Unexpected::Signed(value), &self))
    }
}

/// Implements `Serialize` and `Deserialize` for a quantised type around a `$ty`.
macro_rules! implement {
    (Integer $generics:tt $outer:ty, $ty:ident, $parameters:expr) => {
        crate::serde_bits::quantised_name::implement!(@ Integer $generics $outer, $parameters, 1, IntegerVisitor,
            |value| i64::try_from(*value).map_err(|_| ::serde::ser::Error::custom("a ranged integer must fit in an i64"))?,
            where $ty: Copy + TryFrom<i64>, i64: TryFrom<$ty>);
    };
    ($kind:ident $generics:tt $outer:ty, $ty:ident, $parameters:expr) => {
        crate::serde_bits::quantised_name::implement!(@ $kind $generics $outer, $parameters, $ty::LEN, FloatsVisitor,
            |value| crate::serde_bits::quantised_name::Plain(value), where $ty: crate::Components);
    };
    (@ $kind:ident [$($generics:tt)*] $outer:ty, $parameters:expr, $len:expr, $visitor:ident,
        |$value:ident| $plain:expr, where $($bounds:tt)*) => {
        const _: () = {
            use crate::serde_bits::quantised_name::{Kind, format_name, text};

            impl<$($generics)*> $outer where $($bounds)* {
                const SERDE_NAME: &'static str = text(&format_name(Kind::$kind, $len, $parameters));
            }

            impl<$($generics)*> ::serde::Serialize for $outer where $($bounds)* {
                fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    // Naming the format has the compiler check its parameters.
                    let ($value, _) = (&self.0, Self::FORMAT);
                    serializer.serialize_newtype_struct(Self::SERDE_NAME, &$plain)
                }
            }

            impl<'de, $($generics)*> ::serde::Deserialize<'de> for $outer where $($bounds)* {
                fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let visitor = crate::serde_bits::quantised_name::$visitor(core::marker::PhantomData);
                    deserializer.deserialize_newtype_struct(Self::SERDE_NAME, visitor).map(Self)
                }
            }
        };
    };
}
pub(crate) use implement;
