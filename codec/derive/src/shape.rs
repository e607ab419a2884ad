//! A struct or an enum, seen alike: a struct is one variant with no tag.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, LitStr, Path, Result, ext::IdentExt};

use crate::{
    attributes::{VariantAttributes, check_distinct},
    field::Field,
};

pub struct Shape<'a> {
    pub is_enum: bool,
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    /// `Self` or `Self::Name`.
    path: TokenStream,
    /// What comes before a field's name in an error: nothing, or `Name.`.
    pub prefix: String,
    pub wire_name: String,
    pub attributes: VariantAttributes,
    fields: Vec<Field<'a>>,
}

impl<'a> Shape<'a> {
    /// `removed` is what the type's own attribute lists.
    pub fn parse(input: &'a DeriveInput, removed: Vec<LitStr>, root: &Path) -> Result<Self> {
        match &input.data {
            Data::Struct(data) => {
                let fields = Field::parse_all(&data.fields, &removed, "WIRE", root)?;
                let only = Variant {
                    path: quote!(Self),
                    prefix: String::new(),
                    wire_name: String::new(),
                    attributes: VariantAttributes { removed, ..VariantAttributes::default() },
                    fields,
                };
                Ok(Self { is_enum: false, variants: vec![only] })
            }
            Data::Enum(data) => {
                if let Some(name) = removed.first() {
                    let message = "`removed` names a field: for a variant that is gone, give another an `alias`";
                    return Err(Error::new(name.span(), message));
                }
                let variants = data.variants.iter().enumerate().map(|(index, variant)| {
                    let (ident, name) = (&variant.ident, variant.ident.unraw().to_string());
                    let attributes = VariantAttributes::parse(&variant.attrs)?;
                    Ok(Variant {
                        path: quote!(Self::#ident),
                        prefix: format!("{name}."),
                        wire_name: attributes.name.as_ref().map_or(name, |name| name.value()),
                        fields: Field::parse_all(
                            &variant.fields,
                            &attributes.removed,
                            &format!("WIRE_{index}"),
                            root,
                        )?,
                        attributes,
                    })
                });
                let variants: Vec<_> = variants.collect::<Result<_>>()?;
                let aliases = variants.iter().flat_map(|variant| &variant.attributes.aliases);
                check_distinct(variants.iter().map(|variant| variant.wire_name.clone()), aliases)?;
                Ok(Self { is_enum: true, variants })
            }
            Data::Union(_) => {
                Err(Error::new(input.ident.span(), "a union cannot be encoded: use an enum"))
            }
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// The variants with their tags.
    pub fn tagged(&self) -> impl Iterator<Item = (u32, &Variant<'a>)> {
        (0..).zip(&self.variants)
    }

    pub fn count(&self) -> u32 {
        self.variants.len() as u32
    }
}

impl<'a> Variant<'a> {
    /// The fields that are not skipped.
    pub fn encoded_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| !field.attributes.skip)
    }

    /// The encoded fields, each with the name that a [pattern](Self::pattern) with `stem` gives it.
    pub fn bound(&self, stem: &'static str) -> impl Iterator<Item = (&Field<'a>, Ident)> {
        self.encoded_fields()
            .enumerate()
            .map(move |(index, field)| (field, format_ident!("__{stem}_{index}")))
    }

    /// A pattern for the variant behind a reference.
    pub fn pattern(&self, stem: &'static str) -> TokenStream {
        let (path, (members, names)): (_, (Vec<_>, Vec<_>)) =
            (&self.path, self.bound(stem).map(|(field, name)| (&field.member, name)).unzip());
        quote!(#path { #(#members: #names,)* .. })
    }

    /// An expression that builds the variant from each field's `value`, in order.
    pub fn construct(&self, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let (path, members) = (&self.path, self.fields.iter().map(|field| &field.member));
        let values = self
            .fields
            .iter()
            .map(|field| if field.attributes.skip { field.default() } else { value(field) });
        quote!(#path { #(#members: #values),* })
    }
}
