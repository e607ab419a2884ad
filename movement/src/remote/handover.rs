//! A proxy of an actor that its own client starts or stops predicting.

use tickwire_replication::{Client, NetId, Role, Time};

use crate::{
    client::stream::ClientStream,
    placement::{Base, Placed, Placement},
    remote::proxy::{Handover, Proxy, Shown},
};

impl<T: Placed> Proxy<T> {
    /// Leaves the actor to a predictor that draws it, takes it over from one that has stopped, and
    /// notes where it is drawn for one that will start.
    pub(super) fn share_with_predictors(
        &mut self,
        shown: Option<Shown>,
        now: Time,
        client: &Client,
    ) -> Option<Shown> {
        let Some(first_section) = ClientStream::drawn_poses(client).next() else { return shown };
        let actor = actor_of(self.actor.id(), client);
        let predictions = ClientStream::drawn_poses(client).filter_map(|poses| {
            let last = poses.by_predictor(actor).filter(|last| last.is_fresh(now))?;
            Some((last, poses.predicted == Some(actor)))
        });
        let mut shown = shown;
        if let Some((last, is_predicted)) = predictions.max_by_key(|&(last, is)| (is, last.time))
            && let Ok(newest) = client.get(self.actor).map(|value| value.placement())
            && newest.base() != Base::Actor(actor)
        {
            if is_predicted {
                // Some types are sent to the client that predicts them, and the game shows both.
                let is_sent =
                    newest.local().is_some() && client.role(actor) == Ok(Role::AutonomousProxy);
                return shown.filter(|_| is_sent);
            }
            self.handover = match (shown, self.handover) {
                (None, _) => {
                    let pose = last.pose;
                    let placement = newest.local().map_or(Placement::at(pose), |_| newest);
                    shown = Some(Shown { pose, drawn: pose, placement });
                    Handover::Holding(now)
                }
                (_, Handover::Blending(time, _)) if time == last.time => self.handover,
                (Some(shown), handover) => {
                    let mut start = last;
                    if let Handover::Holding(time) = handover {
                        start.time = start.time.max(time);
                    }
                    Handover::Blending(last.time, start.blend_to(shown.drawn, &self.smoother))
                }
            };
        }
        let mut shown = shown?;
        if let Handover::Blending(_, smoother) = self.handover {
            shown.drawn = smoother.drawn(now, shown.drawn);
        }
        // A part that is attached to its own actor is not where the actor is.
        if shown.placement.base() != Base::Actor(actor) {
            first_section.note_proxy(actor, now, shown.drawn);
        }
        Some(shown)
    }
}

/// The actor that an object is, or is a subobject of.
pub(crate) fn actor_of(mut object: NetId, client: &Client) -> NetId {
    for _ in 0..tickwire_replication::limits::MAX_SUBOBJECTS {
        let Ok(Some(parent)) = client.parent(object) else { break };
        object = parent;
    }
    object
}
