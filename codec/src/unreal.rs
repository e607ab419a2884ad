//! Unreal Engine's network formats, bit for bit.
//!
//! Each is a format for [`Wire`](crate::Wire). The engine's bit order is that of
//! [`BitWriter`](crate::BitWriter), and its plain integers and floats are the lossless ones. Where
//! the engine would saturate a value and report the loss, encoding here returns an error.
//!
//! ```
//! use tickwire_codec::{BitReader, Wire, unreal::PackedInt};
//!
//! assert_eq!(u32::read_wire(&PackedInt, &mut BitReader::new(&[0x97, 0x28]))?, 2635);
//! # Ok::<(), tickwire_codec::DecodeError>(())
//! ```
//!
//! The rules come from open-source replay parsers and Epic's API documentation, and the test
//! vectors from those parsers' tests. Parsers only decode, so no vector shows how the engine rounds.
//! The arithmetic here is in `f64`. Where the engine's is in `f32`, a value at the very edge between
//! two codes may get the other one.
//!
//! | Format | Test vectors | No test vectors |
//! |---|---|---|
//! | Bit order, [`BoundedInt`], [`PackedInt`], [`FString`] | yes | |
//! | [`PackedVector`], UE4 | yes | ties, which go upward; a largest magnitude that is a power of two |
//! | [`PackedVector`], UE5 | the scaled form, from one record | ties, which go away from zero; the unscaled and float forms, and when they are used |
//! | [`FixedFloat`] | a range of ±1 | other ranges; rounding, in which ties go upward |
//! | [`Rotator`] | yes | rounding |
//! | [`NetGuid`], [`NetGuidExport`] | yes | the index |
//! | [`RepMovement`] | yes | the server frame, the physics handle and the acceleration |
//! | [`MoveFlags`], [`ViewAngles`] | | all |

/// Implements `Wire` from the bodies of its two main methods.
macro_rules! wire {
    (
        [$($generics:tt)*] $ty:ty, $format_ty:ty, $max_bits:expr;
        |$value:ident, $format:ident, $writer:ident| $encode:block
        |$reader:ident| $decode:block
    ) => {
        #[allow(unused_variables, reason = "some formats have no parameters")]
        impl<$($generics)*> crate::Wire<$format_ty> for $ty {
            fn write_wire(
                &self,
                $format: &$format_ty,
                $writer: &mut crate::BitWriter<'_>,
            ) -> Result<(), crate::EncodeError> {
                let $value = self;
                $encode
                Ok(())
            }

            fn read_wire(
                $format: &$format_ty,
                $reader: &mut crate::BitReader<'_>,
            ) -> Result<Self, crate::DecodeError> $decode

            fn wire_layout($format: &$format_ty, _: &mut crate::Nesting) -> crate::Layout {
                let text = alloc::format!("Unreal {} as {:?}", stringify!($ty), $format);
                crate::Layout::new(text, $max_bits)
            }
        }
    };
}

mod angles;
mod fixed_float;
mod guid;
mod integer;
mod movement;
mod string;
mod vector;

pub use angles::{Rotator, ViewAngles};
pub use fixed_float::FixedFloat;
pub use guid::{NetGuid, NetGuidExport, NetGuidKind, ObjectPath};
pub use integer::{BoundedInt, PackedInt};
pub use movement::{MoveFlags, RepMovement, RepMovementFormat};
pub use string::FString;
pub use vector::{Decimals, PackedVector};
