//! Reads the `#[wire(..)]` attributes of a type and of its fields.

use syn::{
    Attribute, Error, Expr, Field, Ident, LitStr, Path, Result, Token, WherePredicate,
    meta::ParseNestedMeta, parenthesized, parse::Parse,
};

use crate::{
    format::{Format, value},
    replicated::Replicated,
};

const NAME: &str = "name = \"health\"";
const ALIAS: &str = "alias = \"old_name\"";
const REMOVED: &str = "removed = \"old_field\"";

/// The options that may be given more than once.
const REPEATABLE: [&str; 2] = ["alias", "removed"];

/// What `#[wire(..)]` says of a whole type.
pub struct TypeAttributes {
    pub name: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    /// Whether the other end may lack the type.
    pub optional: bool,
    /// The fields that other versions have, and this one passes over.
    pub removed: Vec<LitStr>,
    /// The crate through which generated code names things.
    pub root: Path,
    /// What to require of the type's parameters, in place of what the fields suggest.
    pub bounds: Option<Vec<WherePredicate>>,
}

impl TypeAttributes {
    pub fn parse(attributes: &[Attribute], root: Path) -> Result<Self> {
        let mut parsed = Self {
            name: None,
            aliases: Vec::new(),
            optional: false,
            removed: Vec::new(),
            root,
            bounds: None,
        };
        for_each_option(attributes, |option| {
            if option.path.is_ident("name") {
                parsed.name = Some(value(&option, NAME)?);
            } else if option.path.is_ident("alias") {
                parsed.aliases.push(value(&option, ALIAS)?);
            } else if option.path.is_ident("optional") {
                parsed.optional = true;
            } else if option.path.is_ident("removed") {
                parsed.removed.push(value(&option, REMOVED)?);
            } else if option.path.is_ident("crate") {
                parsed.root = value(&option, "crate = tickwire")?;
            } else if option.path.is_ident("bound") {
                let list;
                parenthesized!(list in option.input);
                parsed.bounds = Some(
                    list.parse_terminated(WherePredicate::parse, Token![,])?.into_iter().collect(),
                );
            } else {
                return Err(option.error("a type takes `name = \"..\"`, `alias = \"..\"`, `optional`, `removed = \"..\"`, `crate = path` and `bound(T: Trait)`; an encoding goes on a field"));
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
    pub aliases: Vec<LitStr>,
    /// Given if the field says `default`, with the expression if it has one.
    pub default: Option<Option<Expr>>,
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
            } else if option.path.is_ident("alias") {
                parsed.aliases.push(value(&option, ALIAS)?);
            } else if option.path.is_ident("default") {
                parsed.default = Some(optional_value(&option, "default = 100")?);
            } else if option.path.is_ident("skip") {
                parsed.skip = true;
            } else if option.path.is_ident("clamp") {
                parsed.clamp = true;
            } else if option.path.is_ident("non_finite") {
                parsed.non_finite = true;
            } else if !parsed.format.parse(&option)? && !parsed.replicated.parse(&option)? {
                let known = [Format::OPTIONS, Replicated::OPTIONS].join(", ");
                return Err(option.error(format!(
                    "a field takes {known}, `clamp`, `non_finite`, `name`, `alias`, `default` and `skip`"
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

/// What `#[wire(..)]` says of an enum's variant.
#[derive(Default)]
pub struct VariantAttributes {
    pub name: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    pub removed: Vec<LitStr>,
    /// Given if the variant says `fallback`, with the other variant if it names one.
    pub fallback: Option<Option<Ident>>,
}

impl VariantAttributes {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut parsed = Self::default();
        for_each_option(attributes, |option| {
            if option.path.is_ident("name") {
                parsed.name = Some(value(&option, NAME)?);
            } else if option.path.is_ident("alias") {
                parsed.aliases.push(value(&option, ALIAS)?);
            } else if option.path.is_ident("removed") {
                parsed.removed.push(value(&option, REMOVED)?);
            } else if option.path.is_ident("fallback") {
                parsed.fallback = Some(optional_value(&option, "fallback = OtherVariant")?);
            } else {
                return Err(option.error("a variant takes `name = \"..\"`, `alias = \"..\"`, `removed = \"..\"` and `fallback`; an encoding goes on a field"));
            }
            Ok(())
        })?;
        Ok(parsed)
    }
}

/// Fails if one of `extra`, which are aliases or removed fields, is among `names` or comes twice.
pub fn check_distinct<'a>(
    names: impl Iterator<Item = String>,
    extra: impl Iterator<Item = &'a LitStr>,
) -> Result<()> {
    let mut seen: Vec<_> = names.collect();
    for name in extra {
        if seen.contains(&name.value()) {
            let message = "this name is in use here: a name can never come to mean another thing";
            return Err(Error::new(name.span(), message));
        }
        seen.push(name.value());
    }
    Ok(())
}

fn optional_value<T: Parse>(option: &ParseNestedMeta, example: &str) -> Result<Option<T>> {
    option.input.peek(Token![=]).then(|| value(option, example)).transpose()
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
            let is_single =
                name.as_ref().is_some_and(|name| !REPEATABLE.iter().any(|it| name == it));
            if is_single && seen.contains(&name) {
                return Err(option.error("this option is given twice: keep one"));
            }
            seen.push(name);
            visit(option)
        })
    })
}
