//! What a client has at render time, as its events have said, and what of that the world has yet to be given.

use std::collections::BTreeSet;

use bevy::platform::collections::{HashMap, HashSet};
use tickwire::{Client, ClientEvent, NetId, Tick};

use crate::shared::{
    kind::{Kinds, When},
    references::References,
    row::{EntityRow, KindIndex},
};

/// A server refuses a deeper hierarchy, so one that is deeper here is a circle.
pub(super) const MAX_DEPTH: usize = 2 * tickwire::limits::MAX_CHAIN;

/// A component of an actor.
pub(crate) type ComponentKey = (NetId, KindIndex);

/// A client's copy of one actor.
pub(super) struct Replica {
    pub row: EntityRow,
    /// A component that was removed and inserted again may have two subobjects for a moment.
    pub subobjects: Vec<Subobject>,
    /// Whether its entity has been given its components.
    pub is_spawned: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Subobject {
    pub id: NetId,
    pub kind: KindIndex,
    /// The tick of its newest state up to render time.
    pub tick: Tick,
}

#[derive(Default)]
pub(crate) struct Replicas {
    pub(super) by_actor: HashMap<NetId, Replica>,
    by_subobject: HashMap<NetId, ComponentKey>,
    /// The actors whose rows name each parent, whether or not that has arrived.
    children: HashMap<NetId, BTreeSet<NetId>>,
    pub(super) references: References<NetId>,
    /// The actors that are bodies.
    pub bodies: BTreeSet<NetId>,
    /// The actors whose entities are not yet as their rows say. One that must wait stays here.
    pub(super) stale_rows: BTreeSet<NetId>,
    /// The components to write or to remove.
    pub(super) changed: BTreeSet<ComponentKey>,
    /// The interpolated components that are written in every frame, until they rest.
    pub(super) moving: HashSet<ComponentKey>,
    /// The components that this client has authority over.
    pub(super) with_authority: BTreeSet<ComponentKey>,
}

impl Replicas {
    /// The newest subobject of a component.
    pub(super) fn subobject(&self, (actor, kind): ComponentKey) -> Option<Subobject> {
        let subobjects = self.by_actor.get(&actor)?.subobjects.iter();
        subobjects.filter(|it| it.kind == kind).max_by_key(|it| it.id).copied()
    }

    pub fn subobject_id(&self, component: ComponentKey) -> Option<NetId> {
        self.subobject(component).map(|it| it.id)
    }

    pub fn contains(&self, actor: NetId) -> bool {
        self.by_actor.contains_key(&actor)
    }

    pub fn is_spawned(&self, actor: NetId) -> bool {
        self.by_actor.get(&actor).is_some_and(|it| it.is_spawned)
    }

    /// The actor that an object is, or belongs to.
    pub fn actor_of(&self, object: NetId) -> NetId {
        self.by_subobject.get(&object).map_or(object, |&(actor, _)| actor)
    }

    pub(super) fn children(&self, parent: NetId) -> impl Iterator<Item = NetId> {
        self.children.get(&parent).into_iter().flatten().copied()
    }

    /// Whether all the descendants that follow an actor have arrived.
    pub(super) fn is_whole(&self, actor: NetId, depth: usize) -> bool {
        let is_counted = |child: &NetId| {
            self.by_actor[child].row.follows_parent && self.is_whole(*child, depth + 1)
        };
        depth < MAX_DEPTH
            && self.children(actor).filter(is_counted).count()
                >= self.by_actor[&actor].row.followers as usize
    }

    /// Has all of an actor's components written again, and those of `present` removed if it lacks them.
    pub fn rewrite(&mut self, actor: NetId, present: Vec<KindIndex>) {
        let Some(replica) = self.by_actor.get(&actor) else { return };
        let kinds = replica.subobjects.iter().map(|it| it.kind).chain(present);
        self.changed.extend(kinds.map(|kind| (actor, kind)));
    }

    /// Takes an event that is due. Returns the actor that it ends, if any.
    pub(super) fn on_event(
        &mut self,
        event: &ClientEvent,
        client: &Client,
        kinds: &Kinds,
    ) -> Option<(NetId, Replica)> {
        match *event {
            ClientEvent::Spawned { id, parent: None, tick, ref schema, .. }
                if schema.is::<EntityRow>() =>
            {
                let replica = Replica {
                    row: EntityRow::default(),
                    subobjects: Vec::new(),
                    is_spawned: false,
                };
                self.by_actor.entry(id).or_insert(replica);
                self.read_row(id, tick, client);
            }
            ClientEvent::Spawned { id, parent: Some(actor), tick, ref schema, .. } => {
                let kind = kinds.of_schema(schema)?;
                self.by_actor.get_mut(&actor)?.subobjects.push(Subobject { id, kind, tick });
                self.by_subobject.insert(id, (actor, kind));
                self.changed.insert((actor, kind));
            }
            ClientEvent::Changed { id, tick, .. } if self.contains(id) => {
                self.read_row(id, tick, client)
            }
            ClientEvent::Changed { id, tick, .. } => {
                let component = *self.by_subobject.get(&id)?;
                let subobjects = &mut self.by_actor.get_mut(&component.0)?.subobjects;
                subobjects.iter_mut().find(|it| it.id == id)?.tick = tick;
                if !self.moving.contains(&component) && !self.with_authority.contains(&component) {
                    self.changed.insert(component);
                }
            }
            ClientEvent::RoleChanged { id, .. } if self.contains(id) => {
                _ = self.stale_rows.insert(id)
            }
            ClientEvent::AuthorityGained { id, .. } | ClientEvent::Corrected { id, .. } => {
                let component = *self.by_subobject.get(&id)?;
                self.with_authority.insert(component);
                self.changed.insert(component);
            }
            ClientEvent::AuthorityLost { id, .. } => {
                let component = *self.by_subobject.get(&id)?;
                self.with_authority.remove(&component);
                self.changed.insert(component);
            }
            ClientEvent::Despawned { id, .. } | ClientEvent::Left { id, .. } => {
                let Some(component) = self.by_subobject.remove(&id) else {
                    return Some((id, self.remove(id)?));
                };
                self.by_actor.get_mut(&component.0)?.subobjects.retain(|it| it.id != id);
                if self.subobject(component).is_none_or(|it| !client.has_authority(it.id)) {
                    self.with_authority.remove(&component);
                }
                self.changed.insert(component);
            }
            _ => {}
        }
        None
    }

    /// Notes the interpolated components that are about to move.
    pub(super) fn wake_moving(&mut self, client: &Client, kinds: &Kinds) {
        let upcoming =
            client.upcoming_changes().filter_map(|object| self.by_subobject.get(&object));
        self.moving.extend(upcoming.filter(|(_, kind)| kinds[*kind].options().is_interpolated));
    }

    /// The states that a component can be read from, the right one first.
    pub(super) fn sources(
        &self,
        component: ComponentKey,
        kinds: &Kinds,
        now: tickwire::Time,
    ) -> Option<(NetId, [When; 2])> {
        let Subobject { id, kind, tick } = self.subobject(component)?;
        let first = match () {
            () if self.with_authority.contains(&component) => When::Newest,
            () if kinds[kind].options().is_interpolated => When::Drawn(now),
            () => When::At(tick),
        };
        Some((id, [first, When::Newest]))
    }

    pub(super) fn remove(&mut self, actor: NetId) -> Option<Replica> {
        let replica = self.by_actor.remove(&actor)?;
        self.move_child(actor, replica.row.parent, None);
        self.bodies.remove(&actor);
        self.stale_rows.remove(&actor);
        self.stale_rows.extend(self.children.get(&actor).into_iter().flatten());
        for &Subobject { id, kind, .. } in &replica.subobjects {
            self.by_subobject.remove(&id);
            self.with_authority.remove(&(actor, kind));
            self.references.set((actor, kind), Vec::new());
        }
        Some(replica)
    }

    /// After a long frame the state of `tick` may be gone, and the newest stands in for it.
    fn read_row(&mut self, actor: NetId, tick: Tick, client: &Client) {
        let (Ok(row), Some(replica)) = (
            client.get_at::<EntityRow>(actor, tick).or_else(|_| client.get(actor)),
            self.by_actor.get_mut(&actor),
        ) else {
            return;
        };
        match row.form == crate::shared::row::Form::Body {
            true => self.bodies.insert(actor),
            false => self.bodies.remove(&actor),
        };
        let parent = row.parent;
        let old = std::mem::replace(&mut replica.row, row).parent;
        self.move_child(actor, old, parent);
        self.stale_rows.insert(actor);
    }

    fn move_child(&mut self, child: NetId, old: Option<NetId>, new: Option<NetId>) {
        if let Some(old) = old
            && self.children.get_mut(&old).is_some_and(|set| set.remove(&child) && set.is_empty())
        {
            self.children.remove(&old);
        }
        if let Some(new) = new {
            self.children.entry(new).or_default().insert(child);
        }
    }
}
