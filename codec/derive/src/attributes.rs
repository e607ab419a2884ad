//! Reads the `#[wire(..)]` attributes of a type and of its fields.

use syn::{
    Attribute, Field, LitStr, Path, Result, Token, WherePredicate, meta::ParseNestedMeta,
    parenthesized, parse::Parse,
};

use crate::{
    format::{Format, value},
    replicated::Replicated,
};

const NAME: &str = "name = \"health\"";

/// What `#[wire(..)]` says of a whole type.
pub struct TypeAttributes {
    pub name: Option<LitStr>,
    /// The crate through which generated code names things.
    pub root: Path,
    /// What to require of the type's parameters, in place of what the fields suggest.
    pub bounds: Option<Vec<WherePredicate>>,
}

impl TypeAttributes {
    pub fn parse(attributes: &[Attribute], root: Path) -> Result<Self> {
        let mut parsed = Self { name: None, root, bounds: None };
        for_each_option(attributes, |option| {
            if option.path.is_ident("name") {
                parsed.name = Some(value(&option, NAME)?);
            } else if option.path.is_ident("crate") {
                parsed.root = value(&option, "crate = tickwire")?;
            } else if option.path.is_ident("bound") {
                let list;
                parenthesized!(list in option.input);
                parsed.bounds = Some(
                    list.parse_terminated(WherePredicate::parse, Token![,])?.into_iter().collect(),
                );
            } else {
                return Err(option.error("a type takes `name = \"..\"`, `crate = path` and `bound(T: Trait)`; an encoding goes on a field"));
            }
            Ok(())
        })?;
        Ok(parsed)
    }
}

/// What `#[wire(..)]` says of a field.
#[derive(Default)]
pub struct FieldAttributes {
    pub name: Option<LitStr>,
    pub skip: bool,
    pub clamp: bool,
    pub non_finite: bool,
    pub format: Format,
    pub replicated: Replicated,
}

impl FieldAttributes {
    pub fn parse(field: &Field) -> Result<Self> {
        let mut parsed = Self::default();
        for_each_option(&field.attrs, |option| {
            if option.path.is_ident("name") {
                parsed.name = Some(value(&option, NAME)?);
            } else if option.path.is_ident("skip") {
                parsed.skip = true;
            } else if option.path.is_ident("clamp") {
                parsed.clamp = true;
            } else if option.path.is_ident("non_finite") {
                parsed.non_finite = true;
            } else if !parsed.format.parse(&option)? && !parsed.replicated.parse(&option)? {
                let known = [Format::OPTIONS, Replicated::OPTIONS].join(", ");
                return Err(option.error(format!(
                    "a field takes {known}, `clamp`, `non_finite`, `name` and `skip`"
                )));
            }
            Ok(())
        })?;
        match parsed.format.span() {
            Some(span) if parsed.skip => {
                Err(syn::Error::new(span, "a skipped field is not encoded: remove this, or `skip`"))
            }
            _ => Ok(parsed),
        }
    }
}

/// The name that `#[wire(..)]` gives an enum's variant.
pub fn variant_name(attributes: &[Attribute]) -> Result<Option<LitStr>> {
    let mut name = None;
    for_each_option(attributes, |option| {
        if !option.path.is_ident("name") {
            return Err(
                option.error("a variant takes `name = \"..\"`; an encoding goes on a field")
            );
        }
        name = Some(value(&option, NAME)?);
        Ok(())
    })?;
    Ok(name)
}

fn for_each_option(
    attributes: &[Attribute],
    mut visit: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident("wire"));
    let mut seen = Vec::new();
    ours.try_for_each(|attribute| {
        attribute.parse_nested_meta(|option| {
            let name = option.path.get_ident().cloned();
            if name.is_some() && seen.contains(&name) {
                return Err(option.error("this option is given twice: keep one"));
            }
            seen.push(name);
            visit(option)
        })
    })
}
