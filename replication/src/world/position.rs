//! Where each actor is for relevancy and priority, taken from its position field.

use super::{World, config::Relevancy, object::ObjectIndex, space::Sphere};
use crate::{schema::Audience, timeline::position_of};

/// In metres.
const DEFAULT_CULL_DISTANCE: f64 = 150.0;

impl World {
    /// Takes an actor's position from the first of its family that has one, and moves it in the
    /// grid.
    pub(super) fn update_position(&mut self, actor: ObjectIndex) {
        let position = self.family(actor).find_map(|index| {
            let field = self.protocol.schema_at(self[index].kind).position()?;
            Some(position_of(field, self.row(index).lanes))
        });
        let (space, data) = (self.space, self.actor_data_mut(actor));
        // A position that is not finite leaves the actor where it was.
        data.position =
            position.map(|point| space.project(point).or(data.position).unwrap_or_default());

        let is_culled = matches!(
            data.config.relevancy,
            Relevancy::Distance | Relevancy::LikeOwner | Relevancy::Parent(_)
        );
        let radius = data.config.cull_distance.unwrap_or(DEFAULT_CULL_DISTANCE * space.metre);
        let sphere = data.position.filter(|_| is_culled).map(|centre| Sphere { centre, radius });
        match (std::mem::replace(&mut data.sphere, sphere), sphere) {
            (before, after) if before == after => return,
            (Some(before), Some(after)) => self.changes.moved.push(actor, before, after),
            _ => self.changes.reviewed.push(actor),
        }
        self.grid.set(actor, sphere);
    }

    /// Works out which clients are sent an actor's position. For the others, its priority must not
    /// depend on the position, which would give that away.
    pub(super) fn update_position_audience(&mut self, actor: ObjectIndex) {
        let audience = self.family(actor).find_map(|index| {
            let schema = self.protocol.schema_at(self[index].kind);
            let position = schema.shown_position()?;
            let mut overrides = self[index].field_audiences.iter();
            let of_field = overrides
                .rfind(|&&(field, _)| schema.fields()[field].lanes == position.lanes)
                .map_or(position.audience, |&(_, audience)| audience);
            Some(self.ancestors(index).fold(of_field, |all, above| all & self[above].audience))
        });
        self.actor_data_mut(actor).position_audience = audience.unwrap_or(Audience::ALL);
    }
}
