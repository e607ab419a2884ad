//! What a capsule can stand on.

use crate::{
    character::{
        collider::{Collider, NearbyContacts},
        planes::Planes,
    },
    collision::queries::{BodyId, Capsule, Contact},
    vector::Vector,
};

/// The least upward part of the normal with which the capsule's round end hangs on an edge.
pub(super) const MIN_PERCH_COSINE: f64 = 0.15;

/// A surface that the capsule stands on.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub contact: Contact,
    /// The normal of the plane to walk in, which is never too steep.
    pub plane: Vector,
    /// Whether the capsule stands on an edge, with a contact that would be too steep for a floor.
    pub perched: bool,
}

impl Collider<'_> {
    pub fn is_walkable(&self, normal: Vector) -> bool {
        normal.dot(self.up()) >= self.character.config.floor_cosine
    }

    /// The floor among the nearby contacts. Of two flush floors it prefers `base`, and then one
    /// that moves.
    pub fn floor(&self, nearby: &NearbyContacts, base: Option<BodyId>) -> Option<Floor> {
        let upward = |contact: &Contact| Vector(contact.normal).dot(self.up());
        let score = |it: &&Contact| {
            upward(it) + it.body.map_or(0.0, |_| if it.body == base { 2e-9 } else { 1e-9 })
        };
        let &best = nearby.contacts().iter().max_by(|a, b| score(a).total_cmp(&score(b)))?;
        if self.is_walkable(Vector(best.normal)) {
            return Some(Floor { contact: best, plane: Vector(best.normal), perched: false });
        }
        let mut edges =
            nearby.contacts().iter().filter(|contact| upward(contact) >= MIN_PERCH_COSINE);
        let perch = edges.find_map(|&contact| {
            Some(Floor { contact, plane: self.surface_behind(&contact)?, perched: true })
        });
        perch.or_else(|| {
            Some(Floor { contact: best, plane: self.joint_support(nearby)?, perched: false })
        })
    }

    /// The normal of a walkable surface just behind a contact, which makes that contact its edge.
    fn surface_behind(&self, contact: &Contact) -> Option<Vector> {
        let (up, skin, cosine) = (self.up(), self.skin(), self.character.config.floor_cosine);
        let inward = -Vector(contact.normal).reject_from(up).try_normalize()?;
        let reach = skin * (1.0 + 1.0 / cosine);
        let start = Vector(contact.point) + inward * skin + up * reach;
        let probe = Capsule { ends: [start.0; 2], radius: 0.25 * skin };
        let hit = self.world.sweep(&probe, (up * (-2.0 * reach)).0, self.among)?;
        let normal = Some(Vector(hit.contact.normal)).filter(|&normal| self.is_walkable(normal))?;
        // From inside a wall of blocks, the probe would find the top of the block below.
        let mut is_inside_solid = false;
        self.world.contacts(&probe, self.among, &mut |_| is_inside_solid = true);
        (!is_inside_solid).then_some(normal)
    }

    /// The plane in which steep surfaces hold the capsule up between them, as in a ditch.
    fn joint_support(&self, nearby: &NearbyContacts) -> Option<Vector> {
        let mut planes = Planes::default();
        for contact in nearby.contacts() {
            planes.push(Vector(contact.normal), 0.0);
        }
        let support = planes.clip(-self.up()) + self.up();
        support.try_normalize().filter(|&normal| self.is_walkable(normal))
    }

    /// Lowers the capsule by up to `reach` on to a floor. If there is none, it stays where it is.
    pub fn drop_to_floor(&mut self, reach: f64, base: Option<BodyId>) -> Option<Floor> {
        let (mut lowered, mut down) = (*self, self.up() * -reach);
        // The second iteration is for a capsule that only brushes the edge which it has just left.
        for _ in 0..2 {
            let hit = lowered.advance(down)?;
            if let Some(floor) = lowered.floor(&lowered.nearby_contacts(), base) {
                *self = lowered;
                return Some(floor);
            }
            let normal = Vector(hit.contact.normal);
            if normal.dot(self.up()) > 2.0 * MIN_PERCH_COSINE {
                break;
            }
            down = (down * (1.0 - hit.fraction)).reject_from(normal);
        }
        None
    }

    /// Brings the gap under a capsule that has moved back to one skin, if it has drifted.
    pub fn snap_to_floor(&mut self, floor: &Floor) {
        let shortfall = self.skin() + floor.contact.depth;
        let upward = Vector(floor.contact.normal).dot(self.up());
        if shortfall.abs() > 0.05 * self.skin() && self.is_walkable(Vector(floor.contact.normal)) {
            self.advance(self.up() * (shortfall / upward));
        }
    }
}
