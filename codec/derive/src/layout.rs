//! The `Layout` that comes with `#[derive(Wire)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Member, Result, ext::IdentExt};

use crate::{
    field::Field,
    shape::{Shape, Variant},
};

/// An expression for the type's layout, which uses the variable `__nesting`.
pub fn expression(input: &DeriveInput, shape: &Shape, codec: &TokenStream) -> Result<TokenStream> {
    if !shape.is_enum {
        let fields = fields(&shape.variants[0], codec);
        return Ok(quote!(#codec::Layout::fields(#fields)));
    }
    let mut variants = Vec::new();
    for variant in &shape.variants {
        let (name, aliases) = (&variant.wire_name, &variant.attributes.aliases);
        let (fields, fallback) = (fields(variant, codec), fallback(input, shape, variant)?);
        variants.push(quote!(#codec::Variant {
            names: #codec::Names::new(#name, &[#(#aliases),*]),
            fields: #fields,
            fallback: #codec::Fallback::#fallback,
        }));
    }
    Ok(quote!(#codec::Layout::variants([#(#variants),*])))
}

fn fields(variant: &Variant, codec: &TokenStream) -> TokenStream {
    let members = variant.encoded_fields().enumerate();
    let members = members.map(|(position, field)| member(field, position, codec));
    let removed = &variant.attributes.removed;
    quote!(#codec::Fields::new([#(#members),*], &[#(#removed),*]))
}

fn member(field: &Field, position: usize, codec: &TokenStream) -> TokenStream {
    let Field { member, attributes, .. } = field;
    let is_unnamed = matches!(member, Member::Unnamed(_)) && attributes.name.is_none();
    let name = if is_unnamed { position.to_string() } else { field.wire_name() };
    let (types, format, value) = (field.types(), field.format(), field.default());
    let (aliases, clamp) = (&attributes.aliases, attributes.clamp);
    let default = match attributes.default {
        Some(_) => quote!(Some(#codec::encode_member::<#types>(&(#value), #format))),
        None => quote!(None),
    };
    quote!(#codec::Member::derived(
        #codec::Names::new(#name, &[#(#aliases),*]),
        __nesting.layout_of::<#types>(#format),
        #clamp,
        |__reader, __writer| #codec::copy_member::<#types>(#format, __reader, __writer),
        ::core::option::Option::#default,
    ))
}

/// The variant of `Fallback` that a variant's attribute stands for.
fn fallback(input: &DeriveInput, shape: &Shape, variant: &Variant) -> Result<TokenStream> {
    let is_for_unknown = |variant: &&Variant| matches!(variant.attributes.fallback, Some(None));
    match &variant.attributes.fallback {
        None => Ok(quote!(None)),
        Some(Some(ident)) => {
            let is_named = |other: &&Variant| other.prefix == format!("{}.", ident.unraw());
            let other =
                shape.variants.iter().find(is_named).filter(|it| it.prefix != variant.prefix);
            let missing =
                || Error::new(ident.span(), "`fallback` names another variant of this enum");
            let name = &other.ok_or_else(missing)?.wire_name;
            Ok(quote!(To(#name.into())))
        }
        Some(None)
            if variant.encoded_fields().count() == 0
                && shape.variants.iter().filter(is_for_unknown).count() == 1 =>
        {
            Ok(quote!(ForUnknown))
        }
        Some(None) => Err(Error::new(
            input.ident.span(),
            "a bare `fallback` goes on one variant, which has no fields",
        )),
    }
}
