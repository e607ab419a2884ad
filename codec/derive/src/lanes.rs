//! The `Lanes` that come with `#[derive(Wire)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Generics, Path};

use crate::{
    field::{Field, with_bounds},
    shape::{Shape, Variant},
};

pub fn implement(
    input: &DeriveInput,
    generics: &Generics,
    shape: &Shape,
    root: &Path,
) -> TokenStream {
    let (codec, count) = (quote!(#root::__derive), shape.count());
    let width_of = |variants: &[Variant]| {
        let widths = variants.iter().flat_map(Variant::encoded_fields).map(|field| {
            let (lanes, format) = (field.as_trait("Lanes"), field.format());
            quote!(#lanes::width(#format))
        });
        quote!(<#codec::RowWidth as ::core::default::Default>::default() #(+ #widths)*)
    };
    let described = shape.variants.iter().flat_map(Variant::encoded_fields).map(|field| {
        let (lanes, format) = (field.as_trait("Lanes"), field.format());
        quote!(#lanes::describe(#format, __encodings);)
    });

    // Each variant's own width is worked out once, so that the code grows only as the enum does.
    let widths = shape.variants.chunks(1).map(width_of);
    let around = |tag: u32| {
        let tag = tag as usize;
        (
            quote!(#codec::RowWidth::total(&__widths[..#tag])),
            quote!(#codec::RowWidth::total(&__widths[#tag + 1..])),
        )
    };
    let list_widths = quote!(let __widths: [#codec::RowWidth; #count as usize] = [#(#widths),*];);
    let (describe_tag, width, lower, raise) = if shape.is_enum {
        let (mut lowered, mut raised) = (Vec::new(), Vec::new());
        for (tag, variant) in shape.tagged() {
            let (pattern, fields, value) =
                (variant.pattern("new"), lower(variant), variant.construct(raise));
            let ((before, after), tag) = (around(tag), i64::from(tag));
            lowered.push(quote!(#pattern => { __row.value(#tag); __row.blank(#before); #fields __row.blank(#after); }));
            raised.push(quote!(#tag => { __row.skip(#before)?; let __value = #value; __row.skip(#after)?; __value }));
        }
        let fields = width_of(&shape.variants);
        (
            quote!(__encodings.push(#codec::Encoding::Variant(#count));),
            quote!(#fields + #codec::RowWidth::VALUE),
            quote!(#list_widths match self { #(#lowered)* _ => {} }),
            quote!({
                #list_widths
                match __row.value()?.integer() {
                    #(#raised)*
                    __tag => return ::core::result::Result::Err(#codec::RaiseError::NoSuchValue(__tag)),
                }
            }),
        )
    } else {
        let only = &shape.variants[0];
        let (pattern, fields) = (only.pattern("new"), lower(only));
        (
            quote!(),
            width_of(&shape.variants),
            quote!(let #pattern = self; #fields),
            only.construct(raise),
        )
    };

    let generics = with_bounds(generics, shape.fields().filter_map(Field::optional_lanes_bound));
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote! {
        #[automatically_derived]
        #[allow(unreachable_code, unreachable_patterns, unused_variables)]
        impl #parameters #codec::Lanes for #ident #arguments #bounds {
            fn describe(_: &#codec::Lossless, __encodings: &mut #codec::Vec<#codec::Encoding>) {
                #describe_tag
                #(#described)*
            }

            #[inline]
            fn width(_: &#codec::Lossless) -> #codec::RowWidth {
                #width
            }

            #[inline]
            fn lower(&self, _: &#codec::Lossless, __row: &mut #codec::RowWriter) {
                #lower
            }

            #[inline]
            fn raise(
                _: &#codec::Lossless,
                __row: &mut #codec::RowReader<'_>,
            ) -> ::core::result::Result<Self, #codec::RaiseError> {
                ::core::result::Result::Ok(#raise)
            }
        }
    }
}

fn lower(variant: &Variant) -> TokenStream {
    let calls = variant.bound("new").map(|(field, value)| field.lower(value));
    quote!(#(#calls)*)
}

pub fn raise(field: &Field) -> TokenStream {
    let (lanes, format) = (field.as_trait("Lanes"), field.format());
    quote!(#lanes::raise(#format, __row)?)
}
