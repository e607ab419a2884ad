//! `#[derive(Replicate)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Path, Result, ext::IdentExt, spanned::Spanned};

use crate::{
    attributes::TypeAttributes,
    field::{Field, format_constants, with_bounds},
    lanes,
};

pub fn expand(input: &DeriveInput, root: Path) -> Result<TokenStream> {
    let TypeAttributes { name, aliases, optional, removed, root, bounds } =
        TypeAttributes::parse(&input.attrs, root)?;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(
            input.ident.span(),
            "only a struct can be replicated: make this a field of one",
        ));
    };
    let fields = Field::parse_all(&data.fields, &removed, "REPLICATE", &root)?;

    let (mut described, mut lowered, mut raised) = (Vec::new(), Vec::new(), Vec::new());
    for field in &fields {
        let Field { member, attributes, .. } = field;
        let value = if attributes.skip { field.default() } else { lanes::raise(field) };
        raised.push(quote!(#member: #value));
        if attributes.skip {
            continue;
        }
        let (types, format) = (field.types(), field.format());
        let (name, calls) = (field.wire_name(), attributes.replicated.calls(&root)?);
        let rate = rate_call(field, &fields)?;
        let (aliases, clamp) = (&attributes.aliases, attributes.clamp.then(|| quote!(.clamp())));
        let default = attributes.default.is_some().then(|| {
            let value = field.default();
            quote!(.default::<#types>(&(#value), #format))
        });
        described.push(quote! {
            .field(#root::Field::of::<#types>(#name, #format) #calls #rate #clamp #default #(.alias(#aliases))*)
        });
        lowered.push(field.lower(quote!(&self.#member)));
    }

    let (blend, swap) = (blend(&fields), swap(&fields));
    let inferred = || {
        let bounds = |field: &Field| ["Lanes", "Wire"].map(|name| field.bounds(name, input));
        fields.iter().flat_map(bounds).flatten().collect()
    };
    let generics = with_bounds(&input.generics, bounds.unwrap_or_else(inferred));
    let constants = format_constants(input, &generics, &fields.iter().collect::<Vec<_>>());

    let ident = &input.ident;
    let name = name.map_or_else(|| ident.unraw().to_string(), |name| name.value());
    let optional = optional.then(|| quote!(.optional()));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #constants

        #[automatically_derived]
        #[allow(unused_parens)]
        impl #parameters #root::Replicate for #ident #arguments #bounds {
            fn schema() -> #root::SchemaBuilder {
                #root::Schema::builder(#name) #(.alias(#aliases))* #optional #(.removed(#removed))* #(#described)*
            }

            fn lower(&self, __row: &mut #root::__derive::RowWriter) {
                #(#lowered)*
            }

            fn raise(
                __row: &mut #root::__derive::RowReader<'_>,
            ) -> ::core::result::Result<Self, #root::__derive::RaiseError> {
                ::core::result::Result::Ok(Self { #(#raised),* })
            }

            #blend
            #swap
        }
    })
}

/// The method that calls the fields' own blends, if any has one.
fn blend(fields: &[Field]) -> TokenStream {
    let calls: Vec<_> = fields.iter().filter_map(|Field { member, attributes, .. }| {
        let blend = attributes.replicated.blend.as_ref()?;
        Some(quote_spanned!(blend.span()=> self.#member = (#blend)(&__from.#member, &__to.#member, __share);))
    }).collect();
    if calls.is_empty() {
        return quote!(
            const HAS_BLENDS: bool = false;
        );
    }
    quote! {
        #[allow(clippy::redundant_closure_call)]
        fn blend(&mut self, __from: &Self, __to: &Self, __share: f32) {
            #(#calls)*
        }
    }
}

/// The method that leaves skipped fields alone, if there are any.
fn swap(fields: &[Field]) -> Option<TokenStream> {
    let sent = fields.iter().filter(|field| !field.attributes.skip).map(|field| &field.member);
    fields.iter().any(|field| field.attributes.skip).then(|| {
        quote! {
            fn swap_replicated(&mut self, __other: &mut Self) {
                #(::core::mem::swap(&mut self.#sent, &mut __other.#sent);)*
            }
        }
    })
}

fn rate_call(field: &Field, fields: &[Field]) -> Result<Option<TokenStream>> {
    let Some(rate) = &field.attributes.replicated.rate else {
        return Ok(None);
    };
    let found = fields.iter().find(|other| other.member == *rate && !other.attributes.skip);
    let missing =
        || Error::new(rate.span(), "`rate` names another replicated field of this struct");
    let name = found.ok_or_else(missing)?.wire_name();
    Ok(Some(quote!(.rate(#name))))
}
