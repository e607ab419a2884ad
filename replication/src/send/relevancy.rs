//! Whether an actor is relevant to a client, and how much it matters.

use std::{fmt, sync::Arc};

use tickwire_codec::NetId;

use super::{
    detail::{DetailRange, DetailViewpoints},
    interest::Interest,
    viewer::Viewer,
};
use crate::{
    base::ClientId,
    schema::{Relation, State, Visibility},
    world::{ActorData, Group, ObjectIndex, Point, Relevancy, World},
};

/// Whether a client should have an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relevance {
    /// It should.
    Relevant,
    /// It has no need of it. If it has the actor, that [lingers](crate::ServerConfig::linger).
    OutOfRange,
    /// It must not. The actor's data stops at once.
    Hidden,
}

pub(crate) type Rule = Arc<dyn Fn(&Candidate<'_>) -> Relevance + Send + Sync>;

/// An actor and a client, for a [relevancy rule](crate::ServerConfig::relevancy_rule) to decide on.
pub struct Candidate<'a> {
    context: &'a RelevancyContext<'a>,
    actor: ObjectIndex,
}

impl Candidate<'_> {
    /// The client.
    pub fn client(&self) -> ClientId {
        self.context.client
    }

    /// The client's viewers.
    pub fn viewers(&self) -> &[Viewer] {
        &self.context.interest.viewers
    }

    /// Whether the client is in a group.
    pub fn is_in_group(&self, group: Group) -> bool {
        self.context.interest.groups.contains(&group)
    }

    /// The actor.
    pub fn id(&self) -> NetId {
        self.context.world[self.actor].id
    }

    /// Where the actor is. An axis that the server ignores is zero.
    pub fn position(&self) -> Option<[f64; 3]> {
        self.context.world.actor_data(self.actor).position
    }

    /// The value of the actor if it is a `T`, or else of its first subobject that is.
    pub fn get<T: State>(&self) -> Option<&T> {
        self.context.world.family(self.actor).find_map(|index| self.context.world[index].downcast())
    }
}

impl fmt::Debug for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Candidate").field("client", &self.client()).field("id", &self.id()).finish()
    }
}

/// The world as one client stands to it.
pub(crate) struct RelevancyContext<'a> {
    pub world: &'a World,
    pub client: ClientId,
    pub interest: &'a Interest,
    pub viewpoints: &'a [Point],
    pub detail: &'a DetailViewpoints,
    pub rule: Option<&'a Rule>,
}

impl RelevancyContext<'_> {
    pub fn relevance(&self, actor: ObjectIndex) -> Relevance {
        let is_known = self.interest.shared.has_type(self.world[actor].kind);
        if is_known { self.relevance_by_rules(actor) } else { Relevance::Hidden }
    }

    /// The first rule that applies decides. An actor can take its relevancy from one that the client lacks.
    fn relevance_by_rules(&self, actor: ObjectIndex) -> Relevance {
        let (data, interest) = (self.world.actor_data(actor), self.interest);
        let config = &data.config;
        let is_barred = config.relevancy == Relevancy::Never
            || interest.hidden.contains(&self.world[actor].id)
            || config.level.is_some_and(|level| !interest.has_loaded(self.world, level))
            || config.room.is_some_and(|room| !interest.groups.contains(&room));
        if is_barred {
            return Relevance::Hidden;
        }
        if config.relevancy == Relevancy::Always
            || self.is_own(actor)
            || self.is_in_team(data)
            || self.world.revealed_to(actor).iter().any(|group| interest.groups.contains(group))
        {
            return Relevance::Relevant;
        }
        match (config.relevancy, source(self.world, actor)) {
            (_, Some(source)) => self.relevance_by_rules(source),
            (Relevancy::OwnerOnly | Relevancy::Revealed, _) => Relevance::Hidden,
            _ if config.hidden => Relevance::Hidden,
            (Relevancy::Custom, _) => self
                .rule
                .map_or(Relevance::Hidden, |rule| rule(&Candidate { context: self, actor })),
            _ if (config.cull_distance.is_none() && !self.world.has_viewers)
                || interest.viewers.iter().any(|viewer| viewer.is_everywhere)
                || data.sphere.is_none_or(|sphere| sphere.holds_any(self.viewpoints)) =>
            {
                Relevance::Relevant
            }
            _ => Relevance::OutOfRange,
        }
    }

    #[inline]
    pub fn relation(&self, data: &ActorData) -> Relation {
        let relation = data.relation(self.client, self.interest.is_replay);
        Relation { team: relation.team || self.is_in_team(data), ..relation }
    }

    #[inline]
    fn is_in_team(&self, data: &ActorData) -> bool {
        data.config.team.is_some_and(|team| self.interest.groups.contains(&team))
    }

    /// How much the actor matters by Unreal's rule, and its distance in metres from the viewer to
    /// whom it matters most.
    pub fn weight(&self, actor: ObjectIndex) -> (f64, f64) {
        let data = self.world.actor_data(actor);
        if let Some(owner) =
            source(self.world, actor).filter(|_| data.config.relevancy == Relevancy::LikeOwner)
        {
            return self.weight(owner);
        }
        let position = self.visible_position(data);
        let weighted = self.interest.viewers.iter().filter_map(|viewer| {
            Some(viewer.distance_and_weight(position?, self.world.space.metre))
        });
        let (distance, view) =
            match weighted.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.total_cmp(&a.0))) {
                _ if self.is_own(actor) => (0.0, 4.0),
                best => best.unwrap_or((0.0, 1.0)),
            };
        (
            f64::from(data.config.priority) * view * if data.config.autonomous { 3.0 } else { 1.0 },
            distance,
        )
    }

    /// Whether the actor's distance decides its detail level.
    pub fn has_levels(&self, actor: ObjectIndex) -> bool {
        let data = self.world.actor_data(actor);
        data.config.full_detail_distance.is_some()
            && self.visible_position(data).is_some()
            && !self.is_own(actor)
            && !self.interest.predicted.contains(&self.world[actor].id)
    }

    /// The detail levels that suit a channel of the actor.
    #[inline]
    pub(super) fn levels(&self, actor: ObjectIndex, has_levels: bool) -> DetailRange {
        if has_levels {
            self.detail.levels(self.world.actor_data(actor))
        } else {
            DetailRange::FULL
        }
    }

    /// The actor's position, unless that is hidden from the client. Then neither how often the actor is
    /// sent nor in what detail may depend on it, which would give it away.
    fn visible_position(&self, data: &ActorData) -> Option<Point> {
        let visibility = data.position_audience.visibility(self.relation(data));
        data.position.filter(|_| visibility != Visibility::Hidden)
    }

    /// Whether the client owns the actor, or follows it, an owner of it or its instigator.
    pub fn is_own(&self, actor: ObjectIndex) -> bool {
        let data = self.world.actor_data(actor);
        let mut owners =
            std::iter::successors(Some(actor), |&below| self.world.owning_actor(below));
        data.client == Some(self.client)
            || data.config.instigator.is_some_and(|instigator| self.interest.follows(instigator))
            || owners.any(|owner| self.interest.follows(self.world[owner].id))
    }
}

/// The actor whose relevancy `actor` takes.
pub(crate) fn source(world: &World, actor: ObjectIndex) -> Option<ObjectIndex> {
    match world.actor(actor)?.1.config.relevancy {
        Relevancy::LikeOwner => world.owning_actor(actor),
        Relevancy::Parent(parent) => world.index_of(parent).ok(),
        _ => None,
    }
}
