//! Lag compensation.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::events::ShooterView;
use crate::{
    server::end::ServerEnd,
    shared::{actors::Actors, kind::Kinds},
};

/// Says what a player saw of an entity, so that the server can check a shot against that.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// # #[derive(Wire, Clone)] struct Shot;
/// fn judge(shot: On<Reported<Shot>>, rewind: Rewind, targets: Query<(Entity, &Transform), With<Simulated>>) {
///     for (target, present) in &targets {
///         let seen: Option<Transform> = rewind.seen(&shot.view, target, present);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Rewind<'w> {
    end: Option<Res<'w, ServerEnd>>,
    actors: Res<'w, Actors>,
    kinds: Res<'w, Kinds>,
    components: &'w bevy::ecs::component::Components,
}

impl Rewind<'_> {
    /// A replicated component of `target` as the player saw it, given its `present` value.
    ///
    /// That is the present value if the player predicts the target, or is an AI or the server's own. It is nothing if
    /// the player did not have the target, or claims a time that is over a second ago.
    pub fn seen<C: Component + Clone>(
        &self,
        view: &ShooterView,
        target: Entity,
        present: &C,
    ) -> Option<C> {
        let (end, actor) = (self.end.as_ref()?, self.actors.id(target)?);
        let is_remote =
            |&(client, _): &_| end.mirror.local_client.is_none_or(|(local, _)| local != client);
        let Some(frame) = view.0.as_ref().and_then(|view| view.rewind_for(actor)).filter(is_remote)
        else {
            return Some(present.clone());
        };
        let index = self.kinds.of_component(self.components.component_id::<C>()?)?;
        let mut seen =
            self.kinds[index].rewind(&end.server, frame, end.mirror.subobject(target, index)?)?;
        self.kinds[index].map_entities(&mut *seen, &mut |entity| self.actors.incoming(entity));
        seen.downcast().ok().map(|seen| *seen)
    }
}
