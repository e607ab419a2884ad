//! A client's camera.

use tickwire_codec::{Components, NetId};

use crate::world::{Point, distance_squared, point_of};

/// A client's camera: where relevancy is measured from, and what priority favours.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Viewer {
    pub(crate) position: Point,
    /// Of length one.
    pub(crate) direction: Option<Point>,
    pub(crate) followed: Option<NetId>,
    pub(crate) is_everywhere: bool,
    pub(crate) zoom: f64,
}

impl Viewer {
    /// A viewer at a 2D or 3D position.
    pub fn at(position: impl Components) -> Self {
        Self {
            position: point_of(&position),
            direction: None,
            followed: None,
            is_everywhere: false,
            zoom: 1.0,
        }
    }

    /// A viewer that is wherever an actor is, and stays where that was last. The client always gets
    /// that actor, and what it owns or instigates.
    pub fn following(actor: impl Into<NetId>) -> Self {
        Self { followed: Some(actor.into()), ..Self::at([0.0]) }
    }

    /// The same viewer, but following `new` if it followed `old`.
    pub(crate) fn retargeted(self, old: NetId, new: NetId) -> Self {
        Self { followed: self.followed.map(|id| if id == old { new } else { id }), ..self }
    }

    /// A viewer to which every actor is near, as a spectator of the whole map needs.
    pub fn everywhere() -> Self {
        Self { is_everywhere: true, ..Self::at([0.0]) }
    }

    /// Where the viewer looks. Actors ahead of it get more of a short budget than those behind.
    pub fn facing(mut self, direction: impl Components) -> Self {
        let direction = point_of(&direction);
        let length = distance_squared(direction, [0.0; 3]).sqrt();
        self.direction = length.is_normal().then(|| direction.map(|part| part / length));
        self
    }

    /// How much the viewer magnifies, as a scope does: 1 unless set. Actors are sent in the
    /// [detail](crate::ActorConfig::full_detail_distance) that they would have if they were so many times
    /// nearer. Cull distances stay as they are.
    pub fn zoom(mut self, magnification: f64) -> Self {
        self.zoom = magnification;
        self
    }

    /// Where the viewer is. An axis that the server ignores is zero.
    pub fn position(&self) -> [f64; 3] {
        self.position
    }

    /// The distance to `point` in metres, and Unreal's weight for something there.
    pub(crate) fn distance_and_weight(&self, point: Point, metre: f64) -> (f64, f64) {
        if self.is_everywhere {
            return (0.0, 1.0);
        }
        let distance = distance_squared(point, self.position).sqrt() / metre;
        let ahead = self.direction.map(|direction| {
            (0..3).map(|axis| direction[axis] * (point[axis] - self.position[axis])).sum::<f64>()
                / metre
        });
        let weight = match ahead {
            Some(ahead) if ahead < 0.0 && distance > 20.0 => 0.2,
            Some(ahead) if ahead < 0.0 && distance > 5.0 => 0.4,
            // Within 45 degrees of the line of sight.
            Some(ahead)
                if ahead > 0.0 && distance < 80.0 && 2.0 * ahead * ahead > distance * distance =>
            {
                2.0
            }
            _ if distance > 31.62 => 0.4,
            _ => 1.0,
        };
        (distance, weight)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_ahead_weighs_most_and_what_is_far_behind_least() {
        let viewer = Viewer::at([100.0, 0.0]).facing([3.0, 0.0]);
        // How many metres ahead and to the side, with a hundred units to the metre.
        let weight = |[ahead, aside]: [f64; 2]| {
            viewer.distance_and_weight([100.0 + 100.0 * ahead, 100.0 * aside, 0.0], 100.0).1
        };
        assert_eq!([[79.0, 0.0], [10.0, 9.0]].map(weight), [2.0; 2]);
        assert_eq!([[10.0, 11.0], [0.0, 31.0], [-4.0, 0.0]].map(weight), [1.0; 3]);
        assert_eq!([[81.0, 0.0], [0.0, 32.0], [-6.0, 0.0], [-19.0, 0.0]].map(weight), [0.4; 4]);
        assert_eq!(weight([-21.0, 0.0]), 0.2);
    }
}
