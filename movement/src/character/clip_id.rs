//! The id by which inputs and states name a clip of root motion.

use tickwire_replication::Wire;

/// Names a registered [`Clip`](crate::character::Clip). The game chooses the numbers, alike on
/// every end.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClipId(#[wire(varint)] u16);

impl ClipId {
    /// The id with this number.
    pub const fn new(number: u16) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u16 {
        self.0
    }
}
