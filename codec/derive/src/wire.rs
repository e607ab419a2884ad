//! `#[derive(Wire)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Path, Result, ext::IdentExt};

use crate::{
    attributes::TypeAttributes,
    field::{Field, format_constants, with_bounds},
    lanes, layout,
    shape::{Shape, Variant},
};

/// A larger type is left to the compiler, so that the code does not grow with each use.
const MAX_INLINED_FIELDS: usize = 12;

pub fn expand(input: &DeriveInput, root: Path) -> Result<TokenStream> {
    let TypeAttributes { name, aliases, optional, removed, root, bounds } =
        TypeAttributes::parse(&input.attrs, root)?;
    let shape = Shape::parse(input, removed, &root)?;
    let inferred = || shape.fields().flat_map(|field| field.bounds("Wire", input)).collect();
    let generics = with_bounds(&input.generics, bounds.unwrap_or_else(inferred));
    let constants = format_constants(input, &generics, &shape.fields().collect::<Vec<_>>());
    let lanes = lanes::implement(input, &generics, &shape, &root);

    let codec = quote!(#root::__derive);
    let methods = Methods { shape: &shape, owner: input.ident.unraw().to_string(), codec: &codec };
    let (encode, layout) = (methods.encode(), layout::expression(input, &shape, &codec)?);
    let decode = methods.decode(|field| {
        let wire = field.as_trait("Wire");
        quote!(#wire::read_wire)
    });
    let decode_wide = methods.decode(|field| {
        let types = field.types();
        quote!(#codec::read_wide_member::<#types>)
    });
    let (wire_eq, write_wire_change, read_wire_change) =
        (methods.wire_eq(), methods.write_wire_change(), methods.read_wire_change());

    // Inlined, the writer and the reader stay in registers, and field offsets become constants.
    let inline = if shape.fields().count() <= MAX_INLINED_FIELDS {
        quote!(#[inline(always)])
    } else {
        quote!(#[inline])
    };
    let ident = &input.ident;
    let own_name = || input.generics.params.is_empty().then(|| ident.unraw().to_string());
    let name = name.map(|name| name.value()).or_else(own_name).into_iter();
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #constants
        #lanes

        #[automatically_derived]
        #[allow(unreachable_code, unreachable_patterns, unused_parens, unused_variables)]
        impl #parameters #codec::Wire for #ident #arguments #bounds {
            #(const WIRE_NAME: ::core::option::Option<&'static str> = ::core::option::Option::Some(#name);)*
            const WIRE_ALIASES: &'static [&'static str] = &[#(#aliases),*];
            const IS_OPTIONAL: bool = #optional;
            const READS_WIDE: bool = true;

            #inline
            fn write_wire(
                &self,
                _: &#codec::Lossless,
                __writer: &mut #codec::BitWriter<'_>,
            ) -> ::core::result::Result<(), #codec::EncodeError> {
                #encode
                ::core::result::Result::Ok(())
            }

            #inline
            fn read_wire(
                _: &#codec::Lossless,
                __reader: &mut #codec::BitReader<'_>,
            ) -> ::core::result::Result<Self, #codec::DecodeError> {
                ::core::result::Result::Ok(#decode)
            }

            // These two are inline so that they are compiled only for a type that needs them.
            #[inline]
            fn read_wide(
                _: &#codec::Lossless,
                __reader: &mut #codec::BitReader<'_>,
            ) -> ::core::result::Result<Self, #codec::DecodeError> {
                ::core::result::Result::Ok(#decode_wide)
            }

            #[inline]
            fn wire_layout(_: &#codec::Lossless, __nesting: &mut #codec::Nesting) -> #codec::Layout {
                __nesting.enter::<Self>(|__nesting| #layout)
            }

            #[inline]
            fn wire_eq(&self, __baseline: &Self, _: &#codec::Lossless) -> bool {
                #wire_eq
            }

            #[inline]
            fn write_wire_change(
                &self,
                __baseline: &Self,
                _: &#codec::Lossless,
                __writer: &mut #codec::BitWriter<'_>,
            ) -> ::core::result::Result<(), #codec::EncodeError> {
                #write_wire_change
                ::core::result::Result::Ok(())
            }

            #[inline]
            fn read_wire_change(
                &mut self,
                _: &#codec::Lossless,
                __reader: &mut #codec::BitReader<'_>,
            ) -> ::core::result::Result<(), #codec::DecodeError> {
                #read_wire_change
                ::core::result::Result::Ok(())
            }
        }
    })
}

/// Writes the body of each method.
struct Methods<'a> {
    shape: &'a Shape<'a>,
    owner: String,
    codec: &'a TokenStream,
}

impl Methods<'_> {
    /// What follows a call, to pass its error on with the place where it arose.
    fn located(&self, place: &str) -> TokenStream {
        let owner = &self.owner;
        quote!(.map_err(|__error| __error.in_field(#owner, #place))?)
    }

    fn in_field(&self, variant: &Variant, field: &Field) -> TokenStream {
        self.located(&format!("{}{}", variant.prefix, field.rust_name()))
    }

    fn encode(&self) -> TokenStream {
        let count = self.shape.count();
        if count == 0 {
            return quote!(match *self {});
        }
        let (mut tags, mut arms) = (Vec::new(), Vec::new());
        for (tag, variant) in self.shape.tagged() {
            let writes = variant.bound("new").map(|(field, value)| {
                let (wire, format, located) =
                    (field.as_trait("Wire"), field.format(), self.in_field(variant, field));
                let write = field
                    .exempt(quote!(__writer), quote!(#wire::write_wire(#value, #format, __writer)));
                quote!(#write #located;)
            });
            let pattern = variant.pattern("new");
            tags.push(quote!(#pattern => #tag,));
            arms.push(quote!(#pattern => { #(#writes)* }));
        }
        // The tag has a match of its own, which becomes arithmetic where the variants have no data.
        let tag = self
            .shape
            .is_enum
            .then(|| quote!(__writer.write_tag(match self { #(#tags)* }, #count);));
        quote!(#tag match self { #(#arms)* })
    }

    /// `read` gives the function that reads a field.
    fn decode(&self, read: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let construct = |variant: &Variant| {
            variant.construct(|field| {
                let (read, format, located) =
                    (read(field), field.format(), self.in_field(variant, field));
                quote!(#read(#format, __reader) #located)
            })
        };
        if !self.shape.is_enum {
            return construct(&self.shape.variants[0]);
        }
        let (tags, values): (Vec<_>, Vec<_>) =
            self.shape.tagged().map(|(tag, variant)| (tag, construct(variant))).unzip();
        let (count, located) = (self.shape.count(), self.located(""));
        quote! {
            match __reader.read_tag(#count) #located {
                #(#tags => #values,)*
                _ => ::core::unreachable!("the tag was checked"),
            }
        }
    }

    fn wire_eq(&self) -> TokenStream {
        let arms = self.shape.variants.iter().map(|variant| {
            let tests =
                variant.bound("new").zip(variant.bound("old")).map(|((field, new), (_, old))| {
                    let (wire, format) = (field.as_trait("Wire"), field.format());
                    quote!(#wire::wire_eq(#new, #old, #format))
                });
            let (new, old) = (variant.pattern("new"), variant.pattern("old"));
            quote!((#new, #old) => true #(&& #tests)*,)
        });
        quote!(match (self, __baseline) { #(#arms)* _ => false })
    }

    /// An enum's change starts with whether the variant is still the same.
    fn write_wire_change(&self) -> TokenStream {
        let codec = self.codec;
        let same_variant = self.shape.is_enum.then(|| quote!(__writer.write_bit(true);));
        let arms = self.shape.variants.iter().map(|variant| {
            let writes =
                variant.bound("new").zip(variant.bound("old")).map(|((field, new), (_, old))| {
                    let (types, format, located) =
                        (field.types(), field.format(), self.in_field(variant, field));
                    let write = field.exempt(
                        quote!(__writer),
                        quote!(__writer.write_delta::<#types>(#new, #old, #format)),
                    );
                    quote!(#write #located;)
                });
            let (new, old) = (variant.pattern("new"), variant.pattern("old"));
            quote!((#new, #old) => { #same_variant #(#writes)* })
        });
        quote! {
            match (self, __baseline) {
                #(#arms)*
                _ => {
                    __writer.write_bit(false);
                    <Self as #codec::Wire>::write_wire(self, &#codec::Lossless, __writer)?;
                }
            }
        }
    }

    fn read_wire_change(&self) -> TokenStream {
        let (codec, located) = (self.codec, self.located(""));
        let other_variant = self.shape.is_enum.then(|| {
            quote! {
                if !__reader.read_bit() #located {
                    *self = <Self as #codec::Wire>::read_wire(&#codec::Lossless, __reader)?;
                    return ::core::result::Result::Ok(());
                }
            }
        });
        let arms = self.shape.variants.iter().map(|variant| {
            let reads = variant.bound("old").map(|(field, old)| {
                let (types, format, located) =
                    (field.types(), field.format(), self.in_field(variant, field));
                quote!(__reader.read_delta::<#types>(#old, #format) #located;)
            });
            let old = variant.pattern("old");
            quote!(#old => { #(#reads)* })
        });
        quote!(#other_variant match self { #(#arms)* _ => {} })
    }
}
