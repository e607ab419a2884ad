//! What the server's world is, and what each client may have of it, worked out the slow way.

use std::collections::{BTreeMap, BTreeSet};

use tickwire_replication::*;

use super::types::{Gear, Unit, Version};

pub const CULL_DISTANCE: f64 = 40.0;

pub const FULL_DETAIL_DISTANCE: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unit(Unit),
    Gear(Gear),
}

impl Value {
    pub fn version(&self) -> Version {
        match self {
            Self::Unit(Unit { version, .. }) | Self::Gear(Gear { version, .. }) => *version,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub owner: Owner,
    pub autonomous: bool,
    pub physics: bool,
    pub relevancy: Relevancy,
    pub hidden: bool,
    pub keep: bool,
    pub room: Option<Group>,
    pub team: Option<Group>,
    pub dormancy: Dormancy,
    pub update_rate: Option<f64>,
}

#[derive(Debug)]
pub struct Object {
    pub actor: NetId,
    pub parent: Option<NetId>,
    pub is_static: bool,
    pub is_alive: bool,
    /// Every value that it has had, oldest first.
    pub values: Vec<Value>,
    /// The index of the one that the server last looked at.
    pub published: usize,
    pub settings: Settings,
    pub revealed_to: BTreeSet<Group>,
    pub is_flushed: bool,
    pub is_owner_only: bool,
    pub was_restricted: bool,
}

impl Object {
    pub fn published(&self) -> &Value {
        &self.values[self.published]
    }
}

#[derive(Debug, Default)]
pub struct Player {
    pub id: Option<ClientId>,
    pub viewers: Vec<[f32; 2]>,
    pub groups: BTreeSet<Group>,
    pub hidden: BTreeSet<NetId>,
    pub dormant: BTreeSet<NetId>,
    pub is_replay: bool,
    pub has_level: bool,
    /// Each version that it was ever allowed, and in which of the restricted fields.
    pub allowed: BTreeMap<(NetId, Version), Rights>,
}

/// Whether a client gets a unit's secret, its disguise and its pose.
pub type Rights = [bool; 3];

#[derive(Debug, Default)]
pub struct Model {
    pub objects: BTreeMap<NetId, Object>,
    pub players: Vec<Player>,
    pub version: Version,
    pub serial: u32,
}

pub fn custom_rule(client: ClientId, badge: u8) -> Relevance {
    [Relevance::Relevant, Relevance::OutOfRange, Relevance::Hidden]
        [(client.get() as usize + usize::from(badge)) % 3]
}

impl Model {
    pub fn alive(&self) -> impl Iterator<Item = (NetId, &Object)> {
        self.objects.iter().filter(|(_, object)| object.is_alive).map(|(&id, object)| (id, object))
    }

    pub fn settings(&self, id: NetId) -> &Settings {
        &self.objects[&self.objects[&id].actor].settings
    }

    fn is_alive(&self, id: NetId) -> bool {
        self.objects[&id].is_alive
    }

    pub fn owner(&self, id: NetId) -> Option<ClientId> {
        match self.settings(id).owner {
            Owner::Client(client) => Some(client),
            Owner::Actor(owner) if self.is_alive(owner) => self.owner(owner),
            _ => None,
        }
    }

    pub fn owns(&self, player: &Player, id: NetId) -> bool {
        player.id.is_some() && self.owner(id) == player.id
    }

    pub fn rights(&self, player: &Player, id: NetId) -> Rights {
        let (owns, settings) = (self.owns(player, id), self.settings(id));
        let is_in_team = settings.team.is_some_and(|team| player.groups.contains(&team));
        [
            owns || is_in_team,
            !owns && !player.is_replay,
            !(owns && settings.autonomous) || settings.physics,
        ]
    }

    /// Whether an audience keeps a subobject, or one above it, from the player.
    pub fn is_withheld(&self, player: &Player, id: NetId) -> bool {
        let object = &self.objects[&id];
        (object.is_owner_only && !self.owns(player, id))
            || object.parent.is_some_and(|parent| self.is_withheld(player, parent))
    }

    /// Leaves the level aside, since the server hears of that late.
    pub fn relevance(&self, player: &Player, actor: NetId) -> Relevance {
        let (object, settings) = (&self.objects[&actor], self.settings(actor));
        let (Value::Unit(unit), Some(Value::Unit(newest)), Some(client)) =
            (object.published(), object.values.last(), player.id)
        else {
            return Relevance::Hidden;
        };
        let is_near = |viewer: &[f32; 2]| {
            f64::from(viewer[0] - unit.position[0]).hypot(f64::from(viewer[1] - unit.position[1]))
                <= CULL_DISTANCE + 0.001
        };
        match (settings.relevancy, settings.owner) {
            (Relevancy::Never, _) => Relevance::Hidden,
            _ if player.hidden.contains(&actor)
                || settings.room.is_some_and(|room| !player.groups.contains(&room)) =>
            {
                Relevance::Hidden
            }
            (Relevancy::Always, _) => Relevance::Relevant,
            _ if self.owns(player, actor)
                || !object.revealed_to.is_disjoint(&player.groups)
                || settings.team.is_some_and(|team| player.groups.contains(&team)) =>
            {
                Relevance::Relevant
            }
            (Relevancy::LikeOwner, Owner::Actor(source)) | (Relevancy::Parent(source), _)
                if self.is_alive(source) =>
            {
                self.relevance(player, source)
            }
            (Relevancy::OwnerOnly | Relevancy::Revealed, _) => Relevance::Hidden,
            _ if settings.hidden => Relevance::Hidden,
            (Relevancy::Custom, _) => custom_rule(client, newest.badge),
            _ if player.viewers.iter().any(is_near) => Relevance::Relevant,
            _ => Relevance::OutOfRange,
        }
    }

    /// The server looks at the world: at a tick, or for an RPC in the middle of one.
    pub fn publish(&mut self, is_tick: bool) {
        self.publish_where(|_| true);
        self.objects.values_mut().for_each(|object| object.is_flushed &= !is_tick);
    }

    pub fn publish_where(&mut self, is_meant: impl Fn(NetId) -> bool) {
        let ids: Vec<_> =
            self.alive().filter(|(_, object)| is_meant(object.actor)).map(|(id, _)| id).collect();
        for &id in &ids {
            let actor = &self.objects[&self.objects[&id].actor];
            if actor.is_flushed
                || !matches!(actor.settings.dormancy, Dormancy::All | Dormancy::Initial)
            {
                self.objects
                    .entry(id)
                    .and_modify(|object| object.published = object.values.len() - 1);
            }
        }
        for (index, id) in
            (0..self.players.len()).flat_map(|index| ids.iter().map(move |&id| (index, id)))
        {
            let (player, object) = (&self.players[index], &self.objects[&id]);
            if self.relevance(player, object.actor) != Relevance::Hidden
                && !self.is_withheld(player, id)
            {
                let (rights, key) = (self.rights(player, id), (id, object.published().version()));
                let allowed = self.players[index].allowed.entry(key).or_default();
                *allowed = [0, 1, 2].map(|at| allowed[at] || rights[at]);
            }
        }
    }
}
