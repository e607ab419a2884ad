//! The next version of a random protocol.

use fastrand::Rng;

use super::model::*;

/// A version with changes that are allowed both ways. The field with the id `kept` and its type's name stay.
pub fn allowed(old: &Version, random: &mut Rng, kept: Option<u64>) -> Version {
    let mut new = old.clone();
    for kind in &mut new.types {
        if kind.fields.members.iter().all(|member| Some(member.id) != kept) {
            rename(&mut kind.names, random);
        }
        change_fields(&mut kind.fields, random, kept);
    }
    if random.bool() {
        new.types.push(Type { is_optional: true, ..Type::random(random) });
    }
    new
}

fn rename(names: &mut Vec<String>, random: &mut Rng) {
    if random.u8(..4) == 0 {
        names.insert(0, fresh_name(random));
    }
}

fn change_fields(fields: &mut Fields, random: &mut Rng, kept: Option<u64>) {
    fields.members.retain(|it| Some(it.id) == kept || it.default.is_none() || random.u8(..3) > 0);
    for member in fields.members.iter_mut().filter(|member| Some(member.id) != kept) {
        rename(&mut member.names, random);
        change(&mut member.kind, random);
        member.default = member.default.take().map(|_| member.kind.random_value(random, true));
    }
    while random.u8(..3) == 0 {
        let member = Member::random(random, 1);
        let default = Some(member.kind.random_value(random, true));
        fields.members.push(Member { default, ..member });
    }
    if random.bool() {
        random.shuffle(&mut fields.members);
    }
}

fn change(kind: &mut Kind, random: &mut Rng) {
    let is_changed = random.bool();
    match kind {
        &mut Kind::Integer { bits, .. } if is_changed => {
            let Kind::Integer { min, max, .. } = Kind::random_integer(random, bits) else { return };
            *kind = Kind::Integer { min, max, bits: bits << random.u32(..2) };
        }
        Kind::Real { .. } if is_changed => *kind = Kind::random_real(random),
        Kind::Text(limit) if is_changed => *limit = random.usize(3..40),
        Kind::Optional(inner) | Kind::Array(inner, _) => change(inner, random),
        Kind::List(inner, limit) => {
            *limit = if is_changed { random.usize(3..12) } else { *limit };
            change(inner, random);
        }
        Kind::Struct(fields) => change_fields(fields, random, None),
        Kind::Enum(variants) => {
            variants.retain(|variant| !variant.has_fallback || random.u8(..3) > 0);
            for variant in variants.iter_mut().filter(|variant| variant.id != 0) {
                rename(&mut variant.names, random);
                change_fields(&mut variant.fields, random, None);
            }
            if is_changed {
                variants.push(Variant { has_fallback: true, ..Variant::random(random, 1) });
            }
            random.shuffle(variants);
        }
        _ => {}
    }
}

/// One change that an old reader cannot follow.
pub struct Break {
    pub kind: &'static str,
    /// Whether a new reader can still read an old writer.
    pub spares_new_readers: bool,
    /// Words that the refusal must have.
    pub advice: &'static str,
    pub type_name: String,
    /// The names that the refusal may give the field.
    pub fields: Vec<Option<String>>,
}

/// A version with one change that is not allowed, at any depth, among others that are.
pub fn breaking(old: &Version, random: &mut Rng) -> (Version, Break) {
    loop {
        let at = random.usize(..old.types.len());
        let victim = random.choice(&old.types[at].fields.members).unwrap();
        let mut new = allowed(old, random, Some(victim.id));
        let mut type_name = new.types[at].names[0].clone();
        let mut fields = vec![Some(victim.names[0].clone())];
        let own = &mut new.types[at].fields;
        let index = own.members.iter().position(|member| member.id == victim.id).unwrap();
        let found = if random.u8(..12) == 0 {
            new.types.push(Type::random(random));
            (type_name, fields) = (new.types.last().unwrap().names[0].clone(), vec![None]);
            Some(("a type added", false, "optional"))
        } else {
            let found = break_member(own, index, random);
            fields.extend(own.members.get(index).map(|member| Some(member.names[0].clone())));
            found
        };
        if let Some((kind, spares_new_readers, advice)) = found {
            return (new, Break { kind, spares_new_readers, advice, type_name, fields });
        }
    }
}

type Found = Option<(&'static str, bool, &'static str)>;

fn break_member(fields: &mut Fields, index: usize, random: &mut Rng) -> Found {
    let member = &mut fields.members[index];
    match (random.u8(..8), member.default.take()) {
        (0, _) => {
            fields.members.insert(index, Member { default: None, ..Member::random(random, 0) });
            Some(("a field added", false, "#[wire(default)]"))
        }
        (1, None) => {
            let (name, is_declared) = (fields.members.remove(index).names.remove(0), random.bool());
            fields.removed.extend(is_declared.then_some(name));
            Some(("a field removed", is_declared, "#[wire(default)]"))
        }
        (2, None) => {
            member.names = vec![fresh_name(random)];
            Some(("a field renamed", false, "alias"))
        }
        _ => break_kind(&mut member.kind, random),
    }
}

fn break_kind(kind: &mut Kind, random: &mut Rng) -> Found {
    let mut within = |fields: &mut Fields| {
        let index = random.choice(0..fields.members.len())?;
        break_member(fields, index, random)
    };
    match kind {
        Kind::Struct(fields) => within(fields),
        Kind::Enum(variants) if variants.len() > 2 => within(&mut variants[1].fields),
        Kind::Enum(variants) => {
            variants.push(Variant { has_fallback: false, ..Variant::random(random, 1) });
            Some(("a variant added", true, "fallback"))
        }
        Kind::Optional(inner) | Kind::Array(inner, _) | Kind::List(inner, _) => {
            break_kind(inner, random)
        }
        Kind::Integer { max, bits, .. } => {
            (*max, *bits) = (1 << (*bits - 1), 2 * *bits);
            Some(("a range beyond the old type", true, "range"))
        }
        _ => {
            *kind = Kind::Optional(Box::new(kind.clone()));
            Some(("another kind of value", false, "no attribute"))
        }
    }
}
