//! The derive macros of tickwire. Use them through `tickwire`, or through the crate that has the
//! trait.
//!
//! A macro cannot know which crate its user depends on, so each comes once for each crate that
//! re-exports it. The code that it writes names everything through that crate's `__derive` module.

mod attributes;
mod field;
mod format;
mod lanes;
mod layout;
mod replicate;
mod replicated;
mod shape;
mod wire;

use proc_macro::TokenStream;
use syn::{DeriveInput, Path, parse_macro_input, parse_quote};

/// Implements `Replicate` for a struct.
#[proc_macro_derive(Replicate, attributes(wire))]
pub fn replicate(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::tickwire_replication), replicate::expand)
}

/// Implements `Replicate` for a struct.
#[proc_macro_derive(TickwireReplicate, attributes(wire))]
pub fn tickwire_replicate(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::tickwire), replicate::expand)
}

/// Implements `Wire` for a struct or an enum, and lets it be a replicated field.
///
/// A field's `#[wire(..)]` attribute chooses its encoding: `step`, `range`, `bits`, `angle`,
/// `degrees`, `rotation`, `unit`, `half`, `varint`, `byte_varint`, `max_len`, `with`, `serde` or
/// `skip`. `default`, `alias`, `removed`, `fallback` and `optional` declare how the type differs from
/// its other versions. The README of `tickwire-codec` has examples.
#[proc_macro_derive(Wire, attributes(wire))]
pub fn wire(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::tickwire_codec), wire::expand)
}

/// Implements `Wire` for a struct or an enum, and lets it be a replicated field. The attributes are
/// those of the derive in `tickwire-codec`.
#[proc_macro_derive(TickwireWire, attributes(wire))]
pub fn tickwire_wire(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::tickwire), wire::expand)
}

/// Implements `Wire` for a struct or an enum, and lets it be a replicated field. The attributes are
/// those of the derive in `tickwire-codec`.
#[proc_macro_derive(ReplicationWire, attributes(wire))]
pub fn replication_wire(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::tickwire_replication), wire::expand)
}

/// Implements `Replicate` for a struct.
#[proc_macro_derive(BevyReplicate, attributes(wire))]
pub fn bevy_replicate(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::bevy_tickwire::tickwire), replicate::expand)
}

/// Implements `Wire` for a struct or an enum, and lets it be a replicated field. The attributes are
/// those of the derive in `tickwire-codec`.
#[proc_macro_derive(BevyWire, attributes(wire))]
pub fn bevy_wire(input: TokenStream) -> TokenStream {
    derive(input, parse_quote!(::bevy_tickwire::tickwire), wire::expand)
}

fn derive(
    input: TokenStream,
    root: Path,
    expand: fn(&DeriveInput, Path) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input, root).unwrap_or_else(syn::Error::into_compile_error).into()
}
