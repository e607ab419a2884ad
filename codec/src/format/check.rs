use super::BitWidth;
use crate::IntegerRange;

/// What lies at the bottom of a field's options and lists, so that the derives can hold an
/// attribute against it at compile time. Each check gives the message for a mismatch.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Leaf {
    Integer { min: i128, max: i128 },
    Components(usize),
    Other,
}

impl Leaf {
    pub const fn check_range(self, range: &IntegerRange) -> Option<&'static str> {
        match self {
            Self::Integer { min, max }
                if (range.min() as i128) < min || range.max() as i128 > max =>
            {
                Some("the field's type cannot hold this range: narrow it, or use a wider type")
            }
            _ => None,
        }
    }

    pub const fn check_width(self, width: &BitWidth) -> Option<&'static str> {
        match self {
            Self::Integer { min, max } if (max - min).count_ones() < width.bits() => {
                Some("the field's type has fewer bits: write fewer, or use a wider type")
            }
            _ => None,
        }
    }

    pub const fn check_rotation<F>(self, _: &F) -> Option<&'static str> {
        match self {
            Self::Components(len) if len % 4 != 0 => Some(
                "`rotation` needs a quaternion, with four components: for angles write `angle` or `degrees`",
            ),
            _ => None,
        }
    }

    pub const fn check_unit<F>(self, _: &F) -> Option<&'static str> {
        match self {
            Self::Components(len) if len != 2 && len != 3 => Some(
                "`unit` needs a vector of two or three components: for a quaternion write `rotation`",
            ),
            _ => None,
        }
    }
}
