//! A fingerprint of a serde type's shape, taken by feeding its `Deserialize` made-up values.
//!
//! There is one pass for each enum variant. A type that refuses a made-up value ends that pass, and
//! hides what comes after it.

use alloc::vec::Vec;
use core::any::type_name;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor, value::Error};

use super::reserved::Reserved;
use crate::MAX_DEPTH;

/// The variant to take in each enum. Any other enum takes its first.
type Plan = Vec<(&'static str, u32)>;
type Names = &'static [&'static str];

#[derive(Default)]
struct Tracer {
    hash: u64,
    plan: Plan,
    plans: Vec<Plan>,
    known_enums: Vec<&'static str>,
    /// The Rust types being built, which tell recursion apart and are not part of the fingerprint.
    within: Vec<&'static str>,
}

pub(super) fn fingerprint<T: DeserializeOwned>() -> u64 {
    let mut tracer = Tracer { plans: alloc::vec![Plan::new()], ..Tracer::default() };
    while let Some(plan) = tracer.plans.pop() {
        tracer.plan = plan;
        let outcome = if T::deserialize(&mut tracer).is_ok() { "done" } else { "refused" };
        tracer.note(&[outcome]);
    }
    tracer.hash
}

impl Tracer {
    /// FNV-1a, since the standard hashers may change between releases.
    fn note(&mut self, words: &[&str]) {
        for byte in words.iter().flat_map(|word| word.bytes().chain([b' '])) {
            self.hash = (self.hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    /// Calls `visit` with whether this is the outermost `T`.
    fn enter<T>(
        &mut self,
        kind: &str,
        visit: impl FnOnce(&mut Self, bool) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.within.len() > MAX_DEPTH as usize {
            return Err(de::Error::custom("too deep"));
        }
        let outermost = !self.within.contains(&type_name::<T>());
        self.note(&[kind]);
        self.within.push(type_name::<T>());
        let value = visit(self, outermost);
        self.within.pop();
        self.note(&["end"]);
        value
    }
}

macro_rules! leaves {
    ($($method:ident => $visit:ident($($value:expr)?)),* $(,)?) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note(&[stringify!($visit)]);
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Tracer {
    type Error = Error;

    leaves! {
        deserialize_bool => visit_bool(true), deserialize_char => visit_char('1'),
        deserialize_u8 => visit_u8(1), deserialize_u16 => visit_u16(1),
        deserialize_u32 => visit_u32(1), deserialize_u64 => visit_u64(1),
        deserialize_i8 => visit_i8(1), deserialize_i16 => visit_i16(1),
        deserialize_i32 => visit_i32(1), deserialize_i64 => visit_i64(1),
        deserialize_u128 => visit_u128(1), deserialize_i128 => visit_i128(1),
        deserialize_f32 => visit_f32(1.0), deserialize_f64 => visit_f64(1.0),
        deserialize_str => visit_str("1"), deserialize_string => visit_str("1"),
        deserialize_bytes => visit_bytes(&[1; 16]), deserialize_byte_buf => visit_bytes(&[1; 16]),
        deserialize_unit => visit_unit(), deserialize_any => visit_unit(),
    }
    serde::forward_to_deserialize_any!(unit_struct identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.enter("option", |tracer, outermost| {
            if outermost { visitor.visit_some(tracer) } else { visitor.visit_none() }
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let kind = Reserved::parse(name).map_or("newtype", |_| name);
        self.enter(kind, |tracer, _| visitor.visit_newtype_struct(tracer))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.enter("sequence", |tracer, outermost| {
            visitor.visit_seq(Members(tracer, outermost.into()))
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.enter("map", |tracer, outermost| visitor.visit_map(Members(tracer, outermost.into())))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.enter("fields", |tracer, _| visitor.visit_seq(Members(tracer, len)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note(names);
        self.deserialize_tuple(names.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let ty = type_name::<V::Value>();
        if !self.known_enums.contains(&ty) {
            self.known_enums.push(ty);
            self.plans
                .extend((1..names.len() as u32).map(|tag| [&self.plan[..], &[(ty, tag)]].concat()));
        }
        self.note(names);
        self.enter("enum", |tracer, outermost| {
            let planned = tracer.plan.iter().find(|step| outermost && step.0 == ty);
            let tag = planned.map_or(0, |step| step.1);
            visitor.visit_enum(Variant(tracer, tag))
        })
    }
}

/// This many more members or entries.
struct Members<'a>(&'a mut Tracer, usize);

impl<'de> de::SeqAccess<'de> for Members<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(&mut *self.0).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Members<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.0)
    }
}

struct Variant<'a>(&'a mut Tracer, u32);

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        seed.deserialize(self.1.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Members(self.0, len))
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.0.note(names);
        self.tuple_variant(names.len(), visitor)
    }
}
