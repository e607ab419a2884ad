#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[macro_use]
mod forward;

#[cfg(feature = "bevy019")]
pub mod bevy;
mod bits;
mod checks;
mod components;
mod converted;
mod error;
pub mod format;
#[cfg(feature = "arbitrary")]
mod fuzzing;
pub mod lanes;
mod layout;
#[doc(hidden)]
pub mod mapping;
#[cfg(any(feature = "glam032", feature = "glam034", feature = "mint", feature = "nalgebra035"))]
mod maths;
mod message;
mod net_id;
mod quantise;
pub mod quantised;
#[cfg(feature = "serde")]
pub mod serde_bits;
pub mod unreal;
mod wire;

pub use bits::{
    BitReader, BitWriter, MAX_DEPTH,
    varint::{unzigzag, zigzag},
};
pub use checks::Exemptions;
pub use components::Components;
pub use error::{DecodeError, EncodeError, Problem};
pub use format::Adapter;
pub use layout::{DescriptionError, Layout, MAX_DESCRIPTION_DEPTH, MAX_DESCRIPTION_LEN, Nesting};
#[doc(inline)]
pub use mapping::{Decoder, Difference};
pub use message::{decode, decode_delta, decode_prefix, encode, encode_delta, encode_into};
pub use net_id::NetId;
pub use quantise::{
    AngleQuantiser, HalfQuantiser, IntegerRange, Lossless, QuantiserError, RotationQuantiser,
    ScalarQuantiser, UnitQuantiser,
};
pub use tickwire_derive::Wire;
pub use wire::Wire;

/// What the derive macros' code names. It may change in any release.
#[doc(hidden)]
pub mod __derive {
    pub use alloc::vec::Vec;

    #[cfg(feature = "serde")]
    pub use crate::serde_bits::Serde;
    pub use crate::{
        AngleQuantiser, BitReader, BitWriter, DecodeError, EncodeError, Exemptions, HalfQuantiser,
        IntegerRange, Layout, Lossless, Nesting, RotationQuantiser, ScalarQuantiser, UnitQuantiser,
        format::*,
        lanes::{
            Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter,
            parts::{describe_whole, lower_whole, raise_whole},
        },
        layout::{Fallback, Fields, Member, Names, Variant},
        wire::{
            Wire,
            member::{copy_member, encode_member, read_wide_member},
        },
    };
}
