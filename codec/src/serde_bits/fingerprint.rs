//! A fingerprint of a serde type's shape, taken by feeding its `Deserialize` made-up values.
//!
//! There is one pass for each enum variant. A type that refuses a made-up value ends that pass, and
//! hides what comes after it. So there are further passes *by name*, which give a struct one field
//! at a time. They also find the aliases, which serde lists among the names.

use alloc::vec::Vec;
use core::any::type_name;

use serde::{
    Serialize,
    de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor, value::Error},
};

use super::{
    quantised_name::QuantisedFormat,
    read_back::Names,
    tree::{Builder, Node},
};
use crate::{BitWriter, MAX_DEPTH};

/// An enum, a struct or a struct variant.
#[derive(Clone, Copy, PartialEq)]
struct Container {
    rust_type: &'static str,
    /// The name that serde has for an enum.
    owner: Option<&'static str>,
    /// Of its variants or fields, with their aliases.
    names: Names,
}

impl Container {
    /// Whether both are the same container. An enum is known by its Rust type alone.
    fn is(self, other: Self) -> bool {
        self == other
            || (self.owner.and(other.owner).is_some() && self.rust_type == other.rust_type)
    }
}

/// The variant to take in each enum, and the field to give each struct. Any other enum takes its
/// first variant, and any other struct gets all its fields.
type Plan = Vec<(Container, usize)>;

#[derive(Default)]
struct Tracer {
    hash: u64,
    is_by_name: bool,
    plan: Plan,
    plans: Vec<Plan>,
    /// The containers that have their plans.
    known: Vec<Container>,
    /// The structs that have been given one field in this pass, which happens once for each.
    probed: Vec<Container>,
    /// The names that are left out.
    aliases: Vec<(Container, &'static str)>,
    found_aliases: Vec<(Container, &'static str)>,
    /// The Rust types being built, which tell recursion apart and are not part of the fingerprint.
    within: Vec<&'static str>,
}

/// The fingerprint of `T`, which its aliases do not change.
pub(super) fn current<T: Serialize + DeserializeOwned>() -> u64 {
    let mut finder = Tracer::default();
    finder.run::<T>(true);
    let mut tracer = Tracer { aliases: finder.found_aliases, ..Tracer::default() };
    if !tracer.run::<T>(false) {
        tracer.run::<T>(true);
    }
    tracer.hash
}

/// The fingerprint in captures of release 0.1.0. It differs for a type that has aliases or refuses a
/// made-up value.
pub(super) fn former<T: Serialize + DeserializeOwned>() -> u64 {
    let mut tracer = Tracer::default();
    tracer.run::<T>(false);
    tracer.hash
}

impl Tracer {
    /// Makes every pass, and returns whether each gave a value.
    fn run<T: Serialize + DeserializeOwned>(&mut self, is_by_name: bool) -> bool {
        (self.is_by_name, self.plans, self.known) =
            (is_by_name, alloc::vec![Plan::new()], Vec::new());
        let mut is_complete = true;
        while let Some(plan) = self.plans.pop() {
            (self.plan, self.probed) = (plan, Vec::new());
            let value = T::deserialize(&mut *self).ok();
            self.hash_words(&[if value.is_some() { "done" } else { "refused" }]);
            is_complete &= value.is_some();
            if let Some(value) = value.filter(|_| is_by_name) {
                self.find_variant_alias(&value);
            }
        }
        is_complete
    }

    /// The name that this pass tried is an alias, if the value serializes with another of the enum's.
    fn find_variant_alias(&mut self, value: &impl Serialize) {
        let Some(&(container, index)) = self.plan.last() else { return };
        let tree = Builder::build(value, usize::MAX, false, &mut BitWriter::new(&mut []));
        let (tried, mut written) = (self.names(container)[index], Vec::new());
        tree.unwrap_or(Node::Unit).walk(&mut |node| match node {
            Node::Variant(variant) if Some(variant.owner) == container.owner => {
                written.push(variant.name)
            }
            _ => {}
        });
        if !written.contains(&tried) && written.iter().any(|name| container.names.contains(name)) {
            self.found_aliases.push((container, tried));
        }
    }

    fn names(&self, container: Container) -> Vec<&'static str> {
        container
            .names
            .iter()
            .copied()
            .filter(|&name| !self.aliases.contains(&(container, name)))
            .collect()
    }

    /// Hashes the names of `container` and returns them. The first time, it plans a pass for each.
    fn register(&mut self, container: Container) -> Vec<&'static str> {
        let names = self.names(container);
        let is_new = !self.known.iter().any(|known| known.is(container));
        if is_new && (self.is_by_name || container.owner.is_some()) {
            self.known.push(container);
            let indices = usize::from(!self.is_by_name)..names.len();
            self.plans
                .extend(indices.map(|index| [&self.plan[..], &[(container, index)]].concat()));
        }
        self.hash_words(&names);
        names
    }

    fn planned(&self, container: Container) -> Option<usize> {
        self.plan.iter().find(|step| step.0.is(container)).map(|step| step.1)
    }

    /// Gives a struct or a struct variant its fields, or the one that this pass is for.
    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        container: Container,
        names: &[&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Some(index) = self.planned(container).filter(|_| !self.probed.contains(&container))
        else {
            return visitor.visit_seq(Members(self, names.len()));
        };
        self.probed.push(container);
        let mut field = DuplicateField { tracer: self, name: names[index], keys_given: 0 };
        let value = visitor.visit_map(&mut field);
        let is_named = |name| value.as_ref().err() == Some(&de::Error::duplicate_field(name));
        if field.keys_given == 2 && names.iter().any(|&name| name != names[index] && is_named(name))
        {
            self.found_aliases.push((container, names[index]));
        }
        value
    }

    /// FNV-1a, since the standard hashers may change between releases.
    fn hash_words(&mut self, words: &[&str]) {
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
        self.hash_words(&[kind]);
        self.within.push(type_name::<T>());
        let value = visit(self, outermost);
        self.within.pop();
        self.hash_words(&["end"]);
        value
    }
}

macro_rules! leaves {
    ($($method:ident => $visit:ident($($value:expr)?)),* $(,)?) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.hash_words(&[stringify!($visit)]);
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
        let kind = QuantisedFormat::parse(name).map_or("newtype", |_| name);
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
        let container = Container { rust_type: type_name::<V::Value>(), owner: None, names };
        let names = self.register(container);
        self.enter("fields", |tracer, _| tracer.fields(container, &names, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        owner: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let container = Container { rust_type: type_name::<V::Value>(), owner: Some(owner), names };
        let names = self.register(container);
        self.enter("enum", |tracer, outermost| {
            let index = tracer.planned(container).filter(|_| outermost).unwrap_or(0);
            let name = names.get(index).copied().filter(|_| tracer.is_by_name);
            visitor.visit_enum(Variant { tracer, index: index as u32, name })
        })
    }
}

/// A sequence or a map with this many more made-up members.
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

/// A map that has one field twice. A derived struct refuses that with an error that has the field's
/// main name, which shows whether the name given was an alias.
struct DuplicateField<'a> {
    tracer: &'a mut Tracer,
    name: &'static str,
    keys_given: u8,
}

impl<'de> de::MapAccess<'de> for DuplicateField<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.keys_given == 2 {
            return Ok(None);
        }
        self.keys_given += 1;
        seed.deserialize(self.name.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.tracer)
    }
}

/// The variant with this name, or else with this index.
struct Variant<'a> {
    tracer: &'a mut Tracer,
    index: u32,
    name: Option<&'static str>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let variant = match self.name {
            Some(name) => seed.deserialize(name.into_deserializer()),
            None => seed.deserialize(self.index.into_deserializer()),
        };
        variant.map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.tracer)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Members(self.tracer, len))
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        let container = Container { rust_type: type_name::<V::Value>(), owner: None, names };
        let names = self.tracer.register(container);
        self.tracer.fields(container, &names, visitor)
    }
}
