//! What drawing and attachment need of a pose, beyond what collision does.

use tickwire_replication::codec::Components;

use crate::{Pose, collision::Vector};

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Pose {
    /// From a 2D or 3D vector and a quaternion, of any maths library.
    pub fn from_components(position: impl Components, rotation: impl Components) -> Self {
        Self::new(widen(&position), widen(&rotation))
    }

    /// This pose as seen from `parent`: the reverse of [`compose`](Self::compose).
    #[must_use]
    pub fn relative_to(&self, parent: &Self) -> Self {
        let rotation = parent.turn_back().compose(self).rotation();
        Self::new(parent.to_local(self.position()), rotation)
    }

    /// The distance between the two positions.
    pub fn distance(&self, other: &Self) -> f64 {
        (Vector(self.position()) - Vector(other.position())).length()
    }

    /// The shift and the turn, both in the world's frame, that take `other` here.
    pub(crate) fn offset_from(&self, other: &Self) -> Self {
        let shift = Vector(self.position()) - Vector(other.position());
        Self::new(shift.0, self.compose(&other.turn_back()).rotation())
    }

    /// The reverse of [`offset_from`](Self::offset_from).
    pub(crate) fn offset_by(&self, offset: &Self) -> Self {
        let position = Vector(self.position()) + Vector(offset.position());
        Self::new(position.0, offset.compose(self).rotation())
    }

    fn turn_back(&self) -> Self {
        let [x, y, z, w] = self.rotation();
        Self::new([0.0; 3], [-x, -y, -z, w])
    }
}

pub(crate) fn widen<C: Components, const N: usize>(value: &C) -> [f64; N] {
    std::array::from_fn(|at| if at < C::LEN { value.component(at) } else { 0.0 })
}
