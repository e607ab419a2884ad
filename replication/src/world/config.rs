//! How the server treats one actor.

use std::fmt;

use tickwire_codec::NetId;

use crate::base::{Actor, ClientId, Error, LevelId};

/// Whose an actor is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// The actor belongs to no client.
    #[default]
    Server,
    /// The actor belongs to this client.
    Client(ClientId),
    /// Whoever owns this other actor, as a weapon is its bearer's. When that one is despawned, the
    /// actor is the server's.
    Actor(NetId),
}

impl From<ClientId> for Owner {
    fn from(client: ClientId) -> Self {
        Self::Client(client)
    }
}

impl From<NetId> for Owner {
    fn from(actor: NetId) -> Self {
        Self::Actor(actor)
    }
}

impl<T> From<Actor<T>> for Owner {
    fn from(actor: Actor<T>) -> Self {
        Self::Actor(actor.id())
    }
}

/// Who writes an actor or a subobject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Authority {
    /// The server alone.
    #[default]
    Server,
    /// The client that owns the actor, and the server while none does. The type's
    /// [validator](crate::Server::set_validator) checks each state, and must be set by the next
    /// tick.
    Owner,
    /// Like [`Owner`](Self::Owner), but needs no validator: without one, the client can put the
    /// object anywhere.
    TrustedOwner,
}

/// What becomes of an actor when the client that is its [owner](Owner::Client) is gone for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OwnerLeft {
    /// Nothing, so that the game can look it up and decide.
    Keep,
    /// It becomes the server's.
    Reclaim,
    /// It is despawned.
    Despawn,
}

/// Which clients get an actor besides its owner. `docs/replication/relevancy.md` has all the rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relevancy {
    /// The clients with a viewer within the actor's cull distance. An actor without a position is
    /// not culled. Nor is one without a cull distance of its own, in a game that sets no viewers.
    #[default]
    Distance,
    /// Every client.
    Always,
    /// No other client.
    OwnerOnly,
    /// Its [team](ActorConfig::team), and the groups that it is
    /// [revealed to](crate::Server::set_revealed_to): fog of war.
    Revealed,
    /// The clients that get its [owning actor](Owner::Actor), whose priority it takes too. By
    /// distance, if it has none.
    LikeOwner,
    /// The clients that get the actor that it is attached to. By distance, once that one is
    /// despawned.
    Parent(NetId),
    /// The clients that the server's [rule](crate::ServerConfig::relevancy_rule) picks.
    Custom,
    /// No client, not even its owner: the actor is not replicated.
    Never,
}

/// Whether the server looks for an actor's changes. A dormant actor costs no time and no bytes,
/// even if the game touches it; clients keep it as it was when it fell asleep, or was last
/// [flushed](crate::Server::flush).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dormancy {
    /// Awake, and refuses to become dormant.
    Never,
    /// Not dormant.
    #[default]
    Awake,
    /// Dormant for every client.
    All,
    /// Dormant for the clients that [`set_dormant_for`](crate::Server::set_dormant_for) names.
    Partial,
    /// Dormant from the start; the first flush makes it [`All`](Self::All).
    Initial,
}

/// A set of clients, named by the game: a team, a squad, a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(u64);

impl Group {
    /// The group with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "group {}", self.0)
    }
}

/// An actor's settings. Its subobjects share them.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ActorConfig {
    pub(crate) owner: Owner,
    pub(crate) owner_left: Option<OwnerLeft>,
    pub(crate) instigator: Option<NetId>,
    pub(crate) autonomous: bool,
    pub(crate) physics: bool,
    pub(crate) relevancy: Relevancy,
    pub(crate) hidden: bool,
    pub(crate) cull_distance: Option<f64>,
    pub(crate) full_detail_distance: Option<f64>,
    pub(crate) keep_out_of_range: bool,
    pub(crate) level: Option<LevelId>,
    pub(crate) room: Option<Group>,
    pub(crate) team: Option<Group>,
    pub(crate) dormancy: Dormancy,
    pub(crate) update_rate: Option<f64>,
    pub(crate) priority: f32,
}

impl ActorConfig {
    /// The server's, relevant within 150 metres, awake, and sent in every tick in which it changes.
    pub fn new() -> Self {
        Self {
            owner: Owner::Server,
            owner_left: None,
            instigator: None,
            autonomous: false,
            physics: false,
            relevancy: Relevancy::Distance,
            hidden: false,
            cull_distance: None,
            full_detail_distance: None,
            keep_out_of_range: false,
            level: None,
            room: None,
            team: None,
            dormancy: Dormancy::Awake,
            update_rate: None,
            priority: 1.0,
        }
    }

    /// Whose the actor is. Its owner gets it at any distance, sees its owner-only fields, and may
    /// call RPCs on it.
    pub fn owner(mut self, owner: impl Into<Owner>) -> Self {
        self.owner = owner.into();
        self
    }

    /// What becomes of the actor, in the next tick, when its owner is gone for good. Unless set, an
    /// [autonomous](Self::autonomous) actor is despawned, and any other becomes the server's.
    pub fn when_owner_leaves(mut self, action: OwnerLeft) -> Self {
        self.owner_left = Some(action);
        self
    }

    /// The actor that caused this one, as a shooter does a rocket. A client whose viewer follows
    /// that actor gets this one at any distance.
    pub fn instigator(mut self, actor: impl Into<Option<NetId>>) -> Self {
        self.instigator = actor.into();
        self
    }

    /// Makes the actor an [autonomous proxy](crate::Role::AutonomousProxy) on its owner, and
    /// triples its priority: a player controls it.
    pub fn autonomous(mut self, autonomous: bool) -> Self {
        self.autonomous = autonomous;
        self
    }

    /// Says that physics moves the actor, for [`Audience::PHYSICS`](crate::Audience::PHYSICS).
    pub fn physics(mut self, physics: bool) -> Self {
        self.physics = physics;
        self
    }

    /// Which clients get the actor.
    pub fn relevancy(mut self, relevancy: Relevancy) -> Self {
        self.relevancy = relevancy;
        self
    }

    /// Keeps the actor from the clients that would get it by distance or by the server's rule.
    pub fn hidden(mut self, hidden: bool) -> Self {
        self.hidden = hidden;
        self
    }

    /// How far from a viewer the actor is relevant, in the units of its position.
    pub fn cull_distance(mut self, distance: f64) -> Self {
        self.cull_distance = Some(distance);
        self
    }

    /// Sends the actor in less detail to clients whose viewers are all beyond this distance, in the
    /// units of its position. Unless set, it is sent in full detail at any distance.
    ///
    /// Its position, rotations and angles, and their rates, get coarser steps and wider tolerances. At
    /// `n` times this distance each is off by at most `n` of its own steps, so the error looks no larger
    /// from farther away. Other fields stay exact, and so does all that a client owns, follows or predicts.
    pub fn full_detail_distance(mut self, distance: impl Into<Option<f64>>) -> Self {
        self.full_detail_distance = distance.into();
        self
    }

    /// Leaves the actor on a client, without updates, when it goes out of range.
    pub fn keep_out_of_range(mut self, keep: bool) -> Self {
        self.keep_out_of_range = keep;
        self
    }

    /// Keeps the actor from clients that have not loaded this level, and despawns it with the
    /// level.
    pub fn level(mut self, level: impl Into<Option<LevelId>>) -> Self {
        self.level = level.into();
        self
    }

    /// Keeps the actor from clients outside this group.
    pub fn room(mut self, room: impl Into<Option<Group>>) -> Self {
        self.room = room.into();
        self
    }

    /// Gives the actor to this group's clients at any distance, even when hidden or owner-only.
    /// They also get its fields for [`Audience::TEAM`](crate::Audience::TEAM).
    pub fn team(mut self, team: impl Into<Option<Group>>) -> Self {
        self.team = team.into();
        self
    }

    /// Whether the server looks for the actor's changes.
    pub fn dormancy(mut self, dormancy: Dormancy) -> Self {
        self.dormancy = dormancy;
        self
    }

    /// The most updates a second, from the server or from an owner that writes the actor. Actors
    /// with one rate take their turns in different ticks.
    pub fn update_rate(mut self, per_second: impl Into<Option<f64>>) -> Self {
        self.update_rate = per_second.into();
        self
    }

    /// The actor's weight when the budget is short: 1 unless set.
    pub fn priority(mut self, weight: f32) -> Self {
        self.priority = weight;
        self
    }

    /// The actors that these settings name as the owner or the parent, each once.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = NetId> + use<> {
        let owner = if let Owner::Actor(owner) = self.owner { Some(owner) } else { None };
        let parent =
            if let Relevancy::Parent(parent) = self.relevancy { Some(parent) } else { None };
        owner.into_iter().chain(parent.filter(|&parent| Some(parent) != owner))
    }

    /// Whether the actor is dormant for every client.
    pub(crate) fn is_asleep(&self) -> bool {
        matches!(self.dormancy, Dormancy::All | Dormancy::Initial)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let numbers = [
            ("the cull distance", self.cull_distance),
            ("the full-detail distance", self.full_detail_distance),
            ("the update rate", self.update_rate),
            ("the priority", Some(self.priority.into())),
        ];
        numbers.into_iter().try_for_each(|(what, number)| {
            number.map_or(Ok(()), |number| Error::check_positive(what, number))
        })
    }
}

impl Default for ActorConfig {
    fn default() -> Self {
        Self::new()
    }
}
