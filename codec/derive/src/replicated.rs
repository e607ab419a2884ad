//! The options that matter to replication alone.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{BinOp, Error, Expr, Ident, Member, Path, Result, UnOp, meta::ParseNestedMeta};

#[derive(Default)]
pub struct Replicated {
    position: bool,
    on_request: bool,
    audience: Option<Expr>,
    tolerance: Option<Expr>,
    discrete: bool,
    /// The function that blends two of its values.
    pub blend: Option<Expr>,
    /// The field that says how fast this one changes.
    pub rate: Option<Member>,
}

impl Replicated {
    pub const OPTIONS: &str =
        "`position`, `rate`, `to`, `on_request`, `tolerance`, `discrete`, `blend`";

    /// Takes `option` if it is one of replication's.
    pub fn parse(&mut self, option: &ParseNestedMeta) -> Result<bool> {
        match option.path.get_ident().map(ToString::to_string).as_deref() {
            Some("position") => self.position = true,
            Some("rate") => self.rate = Some(option.value()?.parse()?),
            Some("on_request") => self.on_request = true,
            Some("tolerance") => self.tolerance = Some(option.value()?.parse()?),
            Some("discrete") => self.discrete = true,
            Some("blend") => self.blend = Some(option.value()?.parse()?),
            Some("to") => {
                let expression = option.value()?.parse()?;
                audience(&expression, &TokenStream::new())?;
                self.audience = Some(expression);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The builder calls on a schema's field, except for `rate`, which needs the other fields.
    pub fn calls(&self, root: &Path) -> Result<TokenStream> {
        let position = self.position.then(|| quote!(.position()));
        let on_request = self.on_request.then(|| quote!(.on_request()));
        let discrete = (self.discrete || self.blend.is_some()).then(|| quote!(.discrete()));
        let tolerance = self.tolerance.iter();
        let to = self
            .audience
            .as_ref()
            .map(|to| audience(to, &quote!(#root::Audience)))
            .transpose()?
            .into_iter();
        Ok(quote!(#position #on_request #discrete #(.tolerance((#tolerance) as f64))* #(.to(#to))*))
    }
}

const AUDIENCES: [&str; 12] = [
    "all",
    "nobody",
    "owner",
    "others",
    "team",
    "autonomous",
    "simulated",
    "physics",
    "simulated_or_physics",
    "replay",
    "no_replay",
    "initial",
];

/// `owner | replay` as an expression of the constants of `ty`.
fn audience(expression: &Expr, ty: &TokenStream) -> Result<TokenStream> {
    match expression {
        Expr::Paren(inner) => audience(&inner.expr, ty),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
            audience(&unary.expr, ty).map(|inner| quote!(::core::ops::Not::not(#inner)))
        }
        Expr::Binary(binary) if matches!(binary.op, BinOp::BitOr(_) | BinOp::BitAnd(_)) => {
            let (left, right) = (audience(&binary.left, ty)?, audience(&binary.right, ty)?);
            let operator = if matches!(binary.op, BinOp::BitOr(_)) {
                quote!(BitOr::bitor)
            } else {
                quote!(BitAnd::bitand)
            };
            Ok(quote!(::core::ops::#operator(#left, #right)))
        }
        Expr::Path(path) if AUDIENCES.iter().any(|name| path.path.is_ident(name)) => {
            let constant = Ident::new(
                &quote!(#path).to_string().to_uppercase(),
                proc_macro2::Span::call_site(),
            );
            Ok(quote!(#ty::#constant))
        }
        _ => Err(Error::new_spanned(
            expression,
            format!("write one of {}, or join them with `|`, `&` and `!`", AUDIENCES.join(", ")),
        )),
    }
}
