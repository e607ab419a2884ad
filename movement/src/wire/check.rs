//! How the server learns, from a few bits, whether a client ended a move where it did.

use crate::{
    checksum::{checksum, mix},
    pose::Pose,
    simulation::MoveNumber,
};

/// The bits for each axis of a position.
const AXIS_BITS: u32 = 10;

/// The least number of grid cells in a tolerance.
const CELLS: f64 = 8.0;

/// How the server compares its state with a client's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Check {
    /// By 16 bits of a checksum, so that any difference in any field is corrected. For a step that
    /// gives the same result on both ends.
    #[default]
    Checksum,
    /// By 30 bits of the [pose](crate::Simulation::pose)'s position, which may be off by this
    /// distance, give or take a fifth. A simulation without a pose is compared by checksum.
    Tolerance(f64),
}

/// The few bits of a client's state that the server compares with its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Digest(pub(super) u32);

impl Check {
    pub(crate) fn bits(self) -> u32 {
        if self == Self::Checksum { 16 } else { 3 * AXIS_BITS }
    }

    /// The digest of an encoded state or its pose. The move's number is mixed in, so that a
    /// difference that one check misses shows in the next.
    pub(crate) fn digest(self, number: MoveNumber, state: &[u8], pose: Option<Pose>) -> Digest {
        let bits = match (self, pose) {
            (Self::Tolerance(tolerance), Some(pose)) => {
                let cell = tolerance / cells(number);
                pose.position().iter().fold(0, |bits, axis| {
                    let code = (axis / cell).floor() as i64 as u64 % (1 << AXIS_BITS);
                    bits << AXIS_BITS | code
                })
            }
            _ => checksum(number.0, state.iter().copied()),
        };
        Digest((bits % (1 << self.bits())) as u32)
    }

    pub(crate) fn accepts(
        self,
        received: Digest,
        number: MoveNumber,
        state: &[u8],
        pose: Option<Pose>,
    ) -> bool {
        let own = self.digest(number, state, pose);
        if self == Self::Checksum || pose.is_none() {
            return own == received;
        }
        let squares = (0..3).map(|axis| {
            let apart =
                (own.0 >> (axis * AXIS_BITS)).wrapping_sub(received.0 >> (axis * AXIS_BITS));
            ((apart << (u32::BITS - AXIS_BITS)) as i32 >> (u32::BITS - AXIS_BITS)).pow(2)
        });
        f64::from(squares.sum::<i32>()) <= cells(number) * cells(number)
    }
}

/// The grid cells in a tolerance. They vary by move, so that no error is a whole lap of every grid.
fn cells(number: MoveNumber) -> f64 {
    CELLS + (mix(number.0) % 64) as f64 / 16.0
}
