//! A field with its format, and the code that both derives write for it.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    DeriveInput, Generics, LitStr, Member, Path, Result, Type, WherePredicate, ext::IdentExt,
    parse_quote, spanned::Spanned,
};

use crate::attributes::{FieldAttributes, check_distinct};

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub attributes: FieldAttributes,
    /// The format's type, with a `_` in it if there is an adapter.
    format_type: TokenStream,
    /// The associated constant that holds the format: its name, and its definition.
    constant: Option<(Ident, TokenStream)>,
    root: Path,
}

impl<'a> Field<'a> {
    /// `prefix` tells these fields' constants from those of another variant or derive.
    pub fn parse_all(
        fields: &'a syn::Fields,
        removed: &[LitStr],
        prefix: &str,
        root: &Path,
    ) -> Result<Vec<Self>> {
        let numbered = fields.iter().zip(fields.members()).enumerate();
        let parse = |(index, (field, member))| {
            Self::parse(field, member, format_ident!("__{prefix}_{index}"), root)
        };
        let fields: Vec<_> = numbered.map(parse).collect::<Result<_>>()?;
        let encoded = || fields.iter().filter(|field| !field.attributes.skip);
        let aliases = encoded().flat_map(|field| &field.attributes.aliases);
        check_distinct(encoded().map(Self::wire_name), aliases.chain(removed))?;
        Ok(fields)
    }

    fn parse(field: &'a syn::Field, member: Member, name: Ident, root: &Path) -> Result<Self> {
        let (ty, attributes) = (&field.ty, FieldAttributes::parse(field)?);
        let adapted = |format: &TokenStream| match &attributes.format.adapter {
            Some(adapter) => quote!(#root::__derive::With<#adapter, #format, _>),
            None => format.clone(),
        };
        let built = attributes.format.build(root, |format| {
            let format = adapted(format);
            quote!(<#ty as #root::__derive::Wire<#format>>::LEAF)
        })?;
        let (format, value) = (&built.ty, &built.value);
        let constant = attributes.format.span().map(|_| {
            let definition = quote!(const #name: #format = { #value };);
            (name, definition)
        });
        Ok(Self {
            member,
            ty,
            format_type: adapted(format),
            constant,
            attributes,
            root: root.clone(),
        })
    }

    /// The name in Rust, for error messages.
    pub fn rust_name(&self) -> String {
        match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }

    pub fn wire_name(&self) -> String {
        self.attributes.name.as_ref().map_or_else(|| self.rust_name(), |name| name.value())
    }

    /// An expression for a reference to the format.
    pub fn format(&self) -> TokenStream {
        let (root, format) = (&self.root, &self.format_type);
        match (&self.constant, &self.attributes.format.adapter) {
            (None, _) => quote!(&#root::__derive::Lossless),
            (Some((name, _)), None) => quote!(&Self::#name),
            (Some((name, _)), Some(_)) => quote!(&<#format>::new(Self::#name)),
        }
    }

    /// The field's type and its format's, as two generic arguments.
    pub fn types(&self) -> TokenStream {
        let (ty, format) = (self.ty, &self.format_type);
        quote!(#ty, #format)
    }

    /// `<Type as Trait<Format>>`, for the trait `Wire` or `Lanes`.
    pub fn as_trait(&self, name: &str) -> TokenStream {
        let (ty, bound) = (self.ty, self.trait_path(name));
        quote!(<#ty as #bound>)
    }

    fn trait_path(&self, name: &str) -> TokenStream {
        let (root, format, name) =
            (&self.root, &self.format_type, Ident::new(name, Span::call_site()));
        quote!(#root::__derive::#name<#format>)
    }

    /// `write`, which uses the variable `writer`, without the checks that the field switches off.
    pub fn exempt(&self, writer: TokenStream, write: TokenStream) -> TokenStream {
        let (root, FieldAttributes { clamp, non_finite, .. }) = (&self.root, &self.attributes);
        let exemptions =
            quote!(#root::__derive::Exemptions { clamp: #clamp, non_finite: #non_finite });
        if *clamp || *non_finite {
            quote!(#writer.exempt(#exemptions, |#writer| #write))
        } else {
            write
        }
    }

    /// The statement that writes `value` to the row `__row`.
    pub fn lower(&self, value: impl ToTokens) -> TokenStream {
        let (lanes, format) = (self.as_trait("Lanes"), self.format());
        let call = self.exempt(quote!(__row), quote!(#lanes::lower(#value, #format, __row)));
        quote!(#call;)
    }

    /// The value of a field that is skipped, or that the writer lacks.
    pub fn default(&self) -> TokenStream {
        match &self.attributes.default {
            Some(Some(value)) => value.to_token_stream(),
            _ => quote_spanned!(self.ty.span()=> ::core::default::Default::default()),
        }
    }

    /// What the trait `Wire` or `Lanes` needs of the type's parameters for this field.
    pub fn bounds(&self, name: &str, input: &DeriveInput) -> Vec<WherePredicate> {
        let (ty, root) = (self.ty, &self.root);
        let mentions = |ident: &Ident| mentions(ty.to_token_stream(), ident);
        let parameters = input.generics.type_params().map(|parameter| &parameter.ident);
        let used: Vec<_> = parameters.filter(|ident| mentions(ident)).collect();
        let FieldAttributes { skip, default, format, .. } = &self.attributes;
        if used.is_empty() || format.adapter.is_some() {
            return Vec::new();
        }
        let needs_default = default.as_ref().map_or(*skip, Option::is_none);
        let mut bounds = if *skip {
            Vec::new()
        } else if mentions(&input.ident) || mentions(&format_ident!("Self")) {
            // A bound on a recursive field's own type would need itself to be proved.
            used.iter().map(|ident| parse_quote!(#ident: #root::__derive::Wire)).collect()
        } else {
            let bound = self.trait_path(name);
            vec![parse_quote!(#ty: #bound)]
        };
        bounds.extend(needs_default.then(|| parse_quote!(#ty: ::core::default::Default)));
        bounds
    }

    /// That the field has lanes, as a bound that may be false without an error: a message can hold
    /// a type that has none.
    pub fn optional_lanes_bound(&self) -> Option<WherePredicate> {
        let (ty, bound) = (self.ty, self.trait_path("Lanes"));
        let applies = !self.attributes.skip && self.attributes.format.adapter.is_none();
        applies.then(|| parse_quote!(for<'__wire> #ty: #bound))
    }
}

fn mentions(tokens: TokenStream, ident: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(found) => found == *ident,
        TokenTree::Group(group) => mentions(group.stream(), ident),
        _ => false,
    })
}

pub fn with_bounds(
    generics: &Generics,
    bounds: impl IntoIterator<Item = WherePredicate>,
) -> Generics {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(bounds);
    generics
}

/// The constants that hold the fields' formats. They are associated ones, so that an attribute can
/// name `Self` and const parameters.
pub fn format_constants(
    input: &DeriveInput,
    generics: &Generics,
    fields: &[&Field],
) -> TokenStream {
    let ident = &input.ident;
    let (names, definitions): (Vec<_>, Vec<_>) =
        fields.iter().filter_map(|field| field.constant.clone()).unzip();
    let (parameters, arguments, bounds) = generics.split_for_impl();
    // An associated constant is evaluated only where it is used, and `cargo check` may not get there.
    let forced =
        generics.params.is_empty().then(|| quote!(const _: () = { #(let _ = #ident::#names;)* };));
    quote! {
        #[allow(clippy::unnecessary_cast, clippy::cast_lossless, unused_parens)]
        impl #parameters #ident #arguments #bounds {
            #(#definitions)*
        }
        #forced
    }
}
