//! The options that choose how a field is encoded.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Error, Expr, ExprRange, Lit, LitStr, Path, RangeLimits, Result, Token, Type,
    meta::ParseNestedMeta, spanned::Spanned,
};

/// The options that name an encoding, of which a field has one at most.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Radians,
    Degrees,
    Rotation,
    Unit,
    Half,
    Varint,
    ByteVarint,
    Serde,
}

#[derive(Default)]
pub struct Format {
    /// The span of the first option, at which errors about their combination point.
    span: Option<Span>,
    kind: Option<Kind>,
    step: Option<Expr>,
    bits: Option<Expr>,
    range: Option<(Expr, Expr)>,
    /// The length limits, from the outermost collection inward.
    max_len: Vec<Expr>,
    serde_version: Option<LitStr>,
    pub adapter: Option<Type>,
}

/// A format as code, before any adapter.
pub struct Built {
    pub ty: TokenStream,
    /// The body of a `const` block.
    pub value: TokenStream,
}

impl Format {
    pub const OPTIONS: &str = "`step`, `range`, `bits`, `angle`, `degrees`, `rotation`, `unit`, \
        `half`, `varint`, `byte_varint`, `max_len`, `with`, `serde`";

    /// Takes `option` if it is one that chooses an encoding.
    pub fn parse(&mut self, option: &ParseNestedMeta) -> Result<bool> {
        match option.path.get_ident().map(ToString::to_string).as_deref() {
            Some("step") => self.step = Some(value(option, "step = 0.01")?),
            Some("bits") => self.bits = Some(value(option, "bits = 10")?),
            Some("range") => self.range = Some(inclusive(value(option, "range = 0..=100")?)?),
            Some("with") => self.adapter = Some(value(option, "with = MyAdapter")?),
            Some("max_len") => {
                self.max_len = match value(option, "max_len = 32")? {
                    Expr::Array(limits) => limits.elems.into_iter().collect(),
                    limit => vec![limit],
                };
            }
            Some("angle") => self.set_kind(Kind::Radians, option)?,
            Some("degrees") => self.set_kind(Kind::Degrees, option)?,
            Some("rotation") => self.set_kind(Kind::Rotation, option)?,
            Some("unit") => self.set_kind(Kind::Unit, option)?,
            Some("half") => self.set_kind(Kind::Half, option)?,
            Some("varint") => self.set_kind(Kind::Varint, option)?,
            Some("byte_varint") => self.set_kind(Kind::ByteVarint, option)?,
            Some("serde") => {
                if option.input.peek(Token![=]) {
                    self.serde_version = Some(value(option, "serde = \"version 2\"")?);
                }
                self.set_kind(Kind::Serde, option)?;
            }
            _ => return Ok(false),
        }
        self.span.get_or_insert(option.path.span());
        Ok(true)
    }

    fn set_kind(&mut self, kind: Kind, option: &ParseNestedMeta) -> Result<()> {
        if option.input.peek(Token![=]) {
            return Err(option.error("this option takes no value: a width is written `bits = 10`"));
        }
        match self.kind.replace(kind) {
            Some(_) => Err(option.error("the field already has an encoding: keep one of the two")),
            None => Ok(()),
        }
    }

    /// Where the options are, if there are any.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// The method of `Leaf` that holds the format against the field's type, if one applies.
    fn check(&self) -> Option<TokenStream> {
        match (self.kind, &self.range, &self.step, &self.bits) {
            (Some(Kind::Rotation), ..) => Some(quote!(check_rotation)),
            (Some(Kind::Unit), ..) => Some(quote!(check_unit)),
            (None, Some(_), None, None) => Some(quote!(check_range)),
            (None, None, None, Some(_)) => Some(quote!(check_width)),
            _ => None,
        }
    }

    /// The format's type and value. `leaf` is the field's `Leaf`, for the [check](Self::check).
    pub fn build(
        &self,
        root: &Path,
        leaf: impl FnOnce(&TokenStream) -> TokenStream,
    ) -> Result<Built> {
        let span = self.span.unwrap_or_else(Span::call_site);
        let (name, constructor) = self.constructor(span)?;
        let mut ty = quote!(#root::__derive::#name);
        let base = match constructor {
            Some(call) => quote_spanned! {span=>
                match #ty::#call {
                    ::core::result::Result::Ok(format) => format,
                    ::core::result::Result::Err(error) => ::core::panic!("{}", error.message()),
                }
            },
            None if self.kind == Some(Kind::Serde) => return self.build_serde(ty, span),
            None => ty.clone(),
        };
        let mut limited = quote_spanned!(span=> base);
        for limit in self.max_len.iter().rev() {
            limited = quote!(#root::__derive::Limited::new(#limit, #limited));
            ty = quote!(#root::__derive::Limited<#ty>);
        }
        let check = self.check().map(|method| {
            let leaf = leaf(&ty);
            quote_spanned! {span=>
                if let ::core::option::Option::Some(message) = #leaf.#method(&base) {
                    ::core::panic!("{}", message);
                }
            }
        });
        let value = quote_spanned!(span=> let base = #base; #check #limited);
        Ok(Built { ty, value })
    }

    fn build_serde(&self, ty: TokenStream, span: Span) -> Result<Built> {
        if self.adapter.is_some() || self.max_len.len() > 1 {
            return Err(Error::new(span, "`serde` takes one `max_len = 1024` and nothing else"));
        }
        let (limit, version) = (self.max_len.iter(), self.serde_version.iter());
        Ok(Built { value: quote!(#ty::new() #(.max_len(#limit))* #(.version(#version))*), ty })
    }

    /// The format's name, and the call that builds it unless it is a unit struct.
    fn constructor(&self, span: Span) -> Result<(TokenStream, Option<TokenStream>)> {
        use Kind::*;
        let fail = |message| Err(Error::new(span, message));
        let (name, call) = match (self.kind, &self.range, &self.step, &self.bits) {
            (None, None, None, None) => return Ok((quote!(Lossless), None)),
            (Some(Half), None, None, None) => return Ok((quote!(HalfQuantiser), None)),
            (Some(Varint), None, None, None) => return Ok((quote!(Varint), None)),
            (Some(ByteVarint), None, None, None) => return Ok((quote!(ByteVarint), None)),
            (Some(Serde), None, None, None) => return Ok((quote!(Serde), None)),
            (Some(Half | Varint | ByteVarint | Serde), ..) => {
                return fail("this encoding takes no `step`, `range` or `bits`: remove them");
            }
            (Some(Radians), None, None, Some(bits)) => {
                (quote!(AngleQuantiser), quote!(radians(#bits)))
            }
            (Some(Degrees), None, None, Some(bits)) => {
                (quote!(AngleQuantiser), quote!(degrees(#bits)))
            }
            (Some(Rotation), None, None, Some(bits)) => {
                (quote!(RotationQuantiser), quote!(new(#bits)))
            }
            (Some(Unit), None, None, Some(bits)) => (quote!(UnitQuantiser), quote!(new(#bits))),
            (Some(_), ..) => {
                return fail(
                    "an angle, a rotation or a unit vector takes `bits = 10` and no `step` or `range`",
                );
            }
            (None, None, None, Some(bits)) => (quote!(BitWidth), quote!(new(#bits))),
            (None, None, Some(step), None) => {
                (quote!(ScalarQuantiser), quote!(with_step((#step) as f64)))
            }
            (None, Some((min, max)), Some(step), None) => (
                quote!(ScalarQuantiser),
                quote!(with_range((#min) as f64, (#max) as f64, (#step) as f64)),
            ),
            (None, Some((min, max)), None, Some(bits)) => {
                (quote!(ScalarQuantiser), quote!(with_bits((#min) as f64, (#max) as f64, #bits)))
            }
            (None, Some((min, max)), None, None) if is_float(min) || is_float(max) => {
                return fail(
                    "a range of floats needs a precision: add `step = 0.01` or `bits = 10`",
                );
            }
            (None, Some((min, max)), None, None) => {
                (quote!(IntegerRange), quote!(new((#min) as i64, (#max) as i64)))
            }
            (None, _, Some(_), Some(_)) => {
                return fail("`step` and `bits` both set the precision: keep one");
            }
        };
        Ok((name, Some(call)))
    }
}

/// The value after an option's `=`, or an error that shows an `example`.
pub fn value<T: syn::parse::Parse>(option: &ParseNestedMeta, example: &str) -> Result<T> {
    let value = option.value().and_then(|value| value.parse());
    value.map_err(|_| option.error(format!("write it as in `{example}`")))
}

fn inclusive(range: ExprRange) -> Result<(Expr, Expr)> {
    let span = range.span();
    match (range.start, range.limits, range.end) {
        (Some(min), RangeLimits::Closed(_), Some(max)) => Ok((*min, *max)),
        _ => Err(Error::new(span, "write both ends, as in `range = 0..=100`")),
    }
}

fn is_float(end: &Expr) -> bool {
    match end {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Float(_)),
        Expr::Unary(negated) => is_float(&negated.expr),
        _ => false,
    }
}
