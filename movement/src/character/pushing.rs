//! Characters that push each other apart.

use crate::{
    character::{definition::Character, step::Step, view::CharacterView},
    vector::Vector,
};

impl Character {
    /// For each of some characters, the level motion that takes it out of the others, for
    /// [`Step::push`]. Two that overlap each go half the way.
    pub fn pushes(&self, characters: &[CharacterView]) -> Vec<[f64; 3]> {
        let (up, right, width) = (self.axes.up, self.axes.right, 2.0 * self.config.radius);
        let along = |index: usize, axis: Vector, end: usize| {
            Vector(characters[index].capsule.ends[end]).dot(axis)
        };
        let mut order: Vec<_> = (0..characters.len()).collect();
        order.sort_by(|&a, &b| along(a, right, 0).total_cmp(&along(b, right, 0)));

        let mut pushes = vec![Vector::ZERO; characters.len()];
        for (position, &one) in order.iter().enumerate() {
            let is_within_reach =
                |&&other: &&usize| along(other, right, 0) - along(one, right, 0) < width;
            for &other in order[position + 1..].iter().take_while(is_within_reach) {
                let [from, to] =
                    [one, other].map(|index| Vector(characters[index].capsule.ends[0]));
                let level = (to - from).reject_from(up);
                let above = (along(other, up, 0) - along(one, up, 1))
                    .max(along(one, up, 0) - along(other, up, 1))
                    .max(0.0);
                let overlap = (width * width - above * above).max(0.0).sqrt() - level.length();
                if overlap > 0.0 {
                    let push = level.try_normalize().unwrap_or(right) * (overlap / 2.0);
                    pushes[one] -= push;
                    pushes[other] += push;
                }
            }
        }
        pushes.into_iter().map(|push| push.clamp_length(self.config.radius).0).collect()
    }
}

impl Step<'_> {
    /// Shoves the character along `motion`, sliding along whatever is in the way. Its velocity stays, and
    /// it can still make its own move in this step.
    pub fn push(&mut self, motion: [f64; 3]) {
        if motion != [0.0; 3] {
            self.collider.slide(Vector::or_zero(motion), &mut { self.velocity });
            self.floor = None;
            self.ensure_floor();
        }
    }
}
