//! Stand-alone values that another version of their type wrote.

use alloc::vec::Vec;
use core::{fmt, marker::PhantomData};

use super::{comparison::Local, difference::Difference, steps::Mapping};
use crate::{DecodeError, Layout, Wire};

/// Decodes values as a `T`, from the bytes that another version of that type wrote.
///
/// ```
/// # use tickwire_codec::{Decoder, Layout, Wire, encode};
/// #[derive(Wire)]
/// struct OldSave {
///     gold: u16,
/// }
///
/// #[derive(Wire, Debug, PartialEq)]
/// struct Save {
///     #[wire(default = 3)]
///     lives: u8,
///     #[wire(alias = "gold")]
///     coins: u32,
/// }
///
/// // The old game stored both of these.
/// let description = Layout::of::<OldSave>().to_description();
/// let bytes = encode(&OldSave { gold: 250 })?;
///
/// let decoder = Decoder::<Save>::new(&Layout::from_description(&description)?)?;
/// assert_eq!(decoder.decode(&bytes)?, Save { lives: 3, coins: 250 });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decoder<T> {
    mapping: Mapping,
    reads: PhantomData<fn() -> T>,
}

impl<T: Wire> Decoder<T> {
    /// A decoder for what was `written` with that layout, or else the first difference that breaks.
    /// Make it once for all such values.
    pub fn new(written: &Layout) -> Result<Self, Difference> {
        let own = Layout::of::<T>();
        own.check_defaults()
            .map_err(|problem| Difference::new(&[], written, &own, Some(&problem)))?;
        let (mapping, differences) = Mapping::new(written, &own, Local::Reader);
        let first_break = differences.into_iter().find(Difference::breaks);
        first_break.map_or(Ok(Self { mapping, reads: PhantomData }), Err)
    }

    /// Decodes a value that takes all of `bytes`. Any bytes are safe to pass in.
    pub fn decode(&self, bytes: &[u8]) -> Result<T, DecodeError> {
        self.mapping.decode(bytes)
    }
}

impl<T> Clone for Decoder<T> {
    fn clone(&self) -> Self {
        Self { mapping: self.mapping.clone(), reads: PhantomData }
    }
}

impl<T> fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").finish_non_exhaustive()
    }
}

impl Layout {
    /// All that differs for a type with this layout, if it reads what was `written` with the other.
    pub fn differences_from(&self, written: &Self) -> Vec<Difference> {
        Mapping::new(written, self, Local::Reader).1
    }
}
