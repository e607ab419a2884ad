//! Whether the value that was read back is the one that was written.

use alloc::{string::ToString, vec::Vec};
use core::{mem::discriminant, ptr};

use super::{Node, Primitive};
use crate::{
    EncodeError,
    error::EncodeResult,
    serde_bits::{quantised_name::QuantisedFormat, read_back::is_placeholder},
};

/// How far a type's own conversions, such as degrees to radians and back, may move a float: by this
/// share of itself, or of 1 if it is smaller.
const FLOAT_ROUNDING: f64 = 1e-5;

impl Node<'_> {
    /// Fails, naming the place, unless `read` is the same value as this one.
    pub fn compare(&self, read: &Self) -> EncodeResult {
        let is_same = match (self, read) {
            (Self::Primitive(written), Self::Primitive(read)) => written.may_become(*read),
            (Self::Text(_), Self::Text(_)) | (Self::Bytes(_), Self::Bytes(_)) => {
                self == read || is_placeholder(read)
            }
            (Self::Option(Some(written)), Self::Option(Some(read))) => {
                return written.compare(read);
            }
            (Self::Quantised(written), Self::Quantised(read)) if written.name == read.name => {
                // A rotation or a direction has several codes, and may be given another the second time.
                let format = QuantisedFormat::parse(written.name);
                matches!(format, Some(QuantisedFormat::Rotation(_) | QuantisedFormat::Unit(..)))
                    || written.rounded.compare(&read.rounded).is_ok()
            }
            (Self::Sequence { elements: written, .. }, Self::Sequence { elements: read, .. }) => {
                return in_any_order(written, read, Self::compare);
            }
            (Self::Map(written), Self::Map(read)) => {
                return in_any_order(&written.entries, &read.entries, |written, read| {
                    written.0.compare(&read.0).and_then(|()| written.1.compare(&read.1))
                });
            }
            (Self::Tuple(written), Self::Tuple(read)) => {
                return in_order(written.iter(), read.iter(), |index, written, read| {
                    written.compare(read).map_err(|error| error.in_field("", &index.to_string()))
                });
            }
            (Self::Struct(written), Self::Struct(read)) => {
                return in_order(written.iter(), read.iter(), |_, (name, written), read| {
                    let compared =
                        if *name == read.0 { written.compare(&read.1) } else { changed() };
                    compared.map_err(|error| error.in_field("", name))
                });
            }
            (Self::Variant(written), Self::Variant(read)) => {
                let compared = match (&written.content, &read.content) {
                    _ if (written.index, written.name) != (read.index, read.name) => changed(),
                    (Some(written), Some(read)) => written.compare(read),
                    (None, None) => Ok(()),
                    _ => changed(),
                };
                return compared.map_err(|error| error.in_field(written.owner, written.name));
            }
            _ => self == read,
        };
        if is_same { Ok(()) } else { changed() }
    }
}

impl Primitive {
    /// Whether `read` is this value, but for what a type's own arithmetic loses. A float that is cut
    /// to a whole number of steps can come to one step less the second time.
    fn may_become(self, read: Self) -> bool {
        if self == read || discriminant(&self) != discriminant(&read) {
            return self == read;
        }
        match (self.float().zip(read.float()), self.integer().zip(read.integer())) {
            (Some((written, read)), _) => {
                (written - read).abs() <= FLOAT_ROUNDING * written.abs().min(read.abs()).max(1.0)
                    || (written.is_nan() && read.is_nan())
            }
            (_, Some((written, read))) => {
                read != 0 && written != 0 && [1, written.signum()].contains(&(written - read))
            }
            _ => false,
        }
    }
}

fn in_order<T>(
    written: impl ExactSizeIterator<Item = T>,
    read: impl ExactSizeIterator<Item = T>,
    compare: impl Fn(usize, T, T) -> EncodeResult,
) -> EncodeResult {
    if written.len() != read.len() {
        return changed();
    }
    written.zip(read).enumerate().try_for_each(|(at, (written, read))| compare(at, written, read))
}

/// Neither form changes the order of elements, so a type that does has no order of its own.
fn in_any_order<T: Ord>(
    written: &[T],
    read: &[T],
    compare: impl Fn(&T, &T) -> EncodeResult,
) -> EncodeResult {
    let mut pairs = written.iter().zip(read).enumerate();
    let first = pairs.find_map(|(at, (written, read))| Some((at, compare(written, read).err()?)));
    let (at, error) = match first {
        _ if written.len() != read.len() => return changed(),
        None => return Ok(()),
        Some(difference) => difference,
    };
    let [rest, others] = [written, read].map(|elements| {
        let mut sorted: Vec<_> = elements[at..].iter().collect();
        sorted.sort_unstable();
        sorted
    });
    // Comparing the pair that has just failed again would double the work at each level of nesting.
    let has_failed = |a, b| ptr::eq(a, &written[at]) && ptr::eq(b, &read[at]);
    if rest.into_iter().zip(others).all(|(a, b)| !has_failed(a, b) && compare(a, b).is_ok()) {
        return Ok(());
    }
    Err(error.in_element(at))
}

pub(in crate::serde_bits) fn changed() -> EncodeResult {
    Err(EncodeError::new("the type's `Deserialize` would read this as another value"))
}
