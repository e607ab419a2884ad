//! The view of a client that is in every group, owns nothing and records a replay. It needs no
//! connection, so it has each tick's changes in that tick.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::end::Server;
use crate::{
    base::{LevelId, Moment, Tick, TickOffset},
    messages::RpcMessage,
    schema::{Relation, Row, RowRef, Schema, Visibility},
    send::{Change, ChangeReceiver, ChangeSender, Identity, add_dependents, source},
    timeline::Timestamp,
    world::{ActorFlags, CloseReason, Object, ObjectIndex, Relevancy, Timing, World},
};

/// What the spectator has of an object.
struct Watched {
    row: Row,
    timing: Timing,
    /// The tick of its last state, and where that is among the tick's changes.
    written: (Tick, usize),
}

type Family = SmallVec<[NetId; 2]>;

#[derive(Default)]
pub(super) struct Spectator {
    changes_out: ChangeSender,
    has_looked: bool,
    seen: HashMap<NetId, Watched>,
    /// By actor: it, and then its subobjects.
    families: HashMap<NetId, Family>,
    /// Relayed objects that have stopped, which only a second state with a later date can say.
    stopped: Vec<(NetId, Moment)>,
    /// The tick's changes, in the order in which a client takes them.
    states: Vec<Change>,
    calls: Vec<Change>,
    ends: Vec<Change>,
}

impl Server {
    /// Nothing while another spectator is being recorded.
    pub(crate) fn start_recording(&mut self) -> Option<ChangeReceiver> {
        (!self.spectator.changes_out.is_open()).then(|| {
            let (changes_out, changes_in) = ChangeSender::open();
            self.spectator = Spectator { changes_out, ..Spectator::default() };
            changes_in
        })
    }
}

impl Spectator {
    /// Takes a call to all, whose target may be gone by the end of the tick.
    pub fn hear(&mut self, world: &World, call: &RpcMessage) {
        if !self.changes_out.is_open() {
            return;
        }
        if let Some(target) = call.target {
            let Ok(actor) = world.actor_index_of(target) else { return };
            if !self.look_at(world, actor).contains(&target) {
                return;
            }
        }
        self.calls.push(Change::Rpc { call: call.clone(), tick: world.tick });
    }

    /// Takes the tick's changes, once the world has its snapshot.
    pub fn follow(&mut self, world: &World) {
        if !self.changes_out.is_open() {
            if self.has_looked {
                *self = Self::default();
            }
            return;
        }
        let stopped = std::mem::take(&mut self.stopped);
        for despawn in &world.changes.despawned {
            self.keep_only(world, despawn.id, &[]);
        }
        for actor in self.actors_to_look_at(world) {
            let visible = self.look_at(world, actor);
            self.keep_only(world, world[actor].id, &visible);
        }
        let tick = world.tick;
        for (id, date) in stopped {
            if let Some(seen) = self.seen.get(&id).filter(|seen| seen.written.0 < tick) {
                let offset = Some(TickOffset(TickOffset::between(tick, date).0.saturating_add(1)));
                let timestamp = Timestamp { offset, ..Timestamp::at(tick) };
                self.states.push(Change::State { id, timestamp, row: seen.row.clone() });
            }
        }
        let changes = self.states.drain(..).chain(self.calls.drain(..)).chain(self.ends.drain(..));
        self.changes_out
            .send([Change::Tick(tick)].into_iter().chain(changes).chain([Change::Complete(tick)]));
    }

    fn actors_to_look_at(&mut self, world: &World) -> Vec<ObjectIndex> {
        let mut actors: Vec<_> = match std::mem::replace(&mut self.has_looked, true) {
            true => world.changes.reviewed.clone(),
            false => world.actors().collect(),
        };
        actors.retain(|&index| world.actor(index).is_some());
        add_dependents(world, &mut actors);
        actors.extend(
            world
                .changes
                .changed
                .iter()
                .map(|change| change.actor)
                .filter(|&actor| world.actor(actor).is_some()),
        );
        // Ids in order are cheap to store.
        actors.sort_by_cached_key(|&index| world[index].id);
        actors.dedup();
        actors
    }

    /// Takes what can be seen of an actor and its subobjects, and returns which those are.
    fn look_at(&mut self, world: &World, actor: ObjectIndex) -> Family {
        if !is_visible(world, actor) {
            return Family::new();
        }
        let physics = world.actor_data(actor).config.physics;
        let relation = Relation { replay: true, physics, ..Relation::default() };
        let mut visible: SmallVec<[(ObjectIndex, Visibility); 4]> = SmallVec::new();
        for index in world.family(actor) {
            let object = &world[index];
            let above = object.parent.map_or(Some(Visibility::Live), |parent| {
                visible
                    .iter()
                    .find(|(other, _)| *other == parent)
                    .map(|&(_, visibility)| visibility)
            });
            let visibility = above.map(|above| above.min(object.audience.visibility(relation)));
            if let Some(visibility) =
                visibility.filter(|&visibility| visibility > Visibility::Hidden || object.is_static)
            {
                visible.push((index, visibility));
                self.take(world, object, relation, visibility);
            }
        }
        visible.into_iter().map(|(index, _)| world[index].id).collect()
    }

    fn take(&mut self, world: &World, object: &Object, relation: Relation, limit: Visibility) {
        let (id, tick, schema) = (object.id, world.tick, world.protocol.schema_at(object.kind));
        let current = world.rows.get(object.row, schema);
        let visibilities = schema.visibilities(&object.field_audiences, relation, limit);
        let offset = match object.timing {
            Timing::Tick => None,
            Timing::Own(date) | Timing::Relayed { moment: date, .. } => {
                Some(TickOffset::between(tick, date))
            }
        };
        let timestamp =
            Timestamp { offset, is_teleport: object.teleported_at == tick, ..Timestamp::at(tick) };
        let written = (tick, self.states.len());
        match self.seen.entry(id) {
            Entry::Vacant(vacancy) => {
                let mut row = Row::blank(schema);
                copy_visible(schema, &visibilities, Visibility::Initial, current, &mut row);
                vacancy.insert(Watched { row: row.clone(), timing: object.timing, written });
                self.families.entry(world[object.actor].id).or_default().push(id);
                let parent = object.parent.map(|parent| world[parent].id);
                let identity = Identity { kind: object.kind, parent, flags: ActorFlags::default() };
                let timestamp = Timestamp { is_teleport: false, ..timestamp };
                self.states.push(Change::Spawn { id, identity, timestamp, row });
            }
            Entry::Occupied(seen) => {
                let seen = seen.into_mut();
                // A call made it look earlier in this tick, and one state is all that a tick has.
                let earlier =
                    self.states.get_mut(seen.written.1).filter(|_| seen.written.0 == tick);
                let is_new = matches!(earlier, Some(Change::Spawn { .. }));
                let least = if is_new { Visibility::Initial } else { Visibility::Live };
                let has_changed =
                    copy_visible(schema, &visibilities, least, current, &mut seen.row);
                let is_redated =
                    std::mem::replace(&mut seen.timing, object.timing) != object.timing;
                match earlier {
                    Some(
                        Change::Spawn { timestamp: old, row, .. }
                        | Change::State { timestamp: old, row, .. },
                    ) => {
                        *old = Timestamp {
                            is_teleport: timestamp.is_teleport && !is_new,
                            ..timestamp
                        };
                        row.clone_from(&seen.row);
                    }
                    _ if has_changed || is_redated => {
                        seen.written = written;
                        self.states.push(Change::State { id, timestamp, row: seen.row.clone() });
                    }
                    _ => return,
                }
            }
        }
        if let Timing::Relayed { moment: date, is_still: true } = object.timing
            && self.stopped.last() != Some(&(id, date))
        {
            self.stopped.push((id, date));
        }
    }

    /// Ends those of an actor's family that are not `visible`.
    fn keep_only(&mut self, world: &World, actor: NetId, visible: &[NetId]) {
        let Some(family) = self.families.get_mut(&actor) else { return };
        let is_unloaded = LevelId::of(actor).is_some_and(|level| world.has_unloaded(level));
        family.retain(|&mut id| {
            if visible.contains(&id) {
                return true;
            }
            let lives_on = is_unloaded || world.index_of(id).is_ok();
            let reason = if lives_on { CloseReason::Left } else { CloseReason::Despawned };
            self.seen.remove(&id);
            self.ends.push(Change::End { id, reason, tick: world.tick });
            false
        });
        if family.is_empty() {
            self.families.remove(&actor);
        }
    }
}

/// The rules of relevancy, less those that keep an actor from some spectators and not from others.
fn is_visible(world: &World, actor: ObjectIndex) -> bool {
    let config = &world.actor_data(actor).config;
    match (config.relevancy, source(world, actor)) {
        (Relevancy::Never, _) => false,
        (relevancy, _) if relevancy == Relevancy::Always || config.team.is_some() => true,
        (_, Some(source)) => is_visible(world, source),
        (relevancy, None) => relevancy != Relevancy::OwnerOnly && !config.hidden,
    }
}

/// Copies the fields that have at least the sight `least`, blanks the hidden ones, and returns whether
/// that changed anything.
fn copy_visible(
    schema: &Schema,
    visibilities: &[Visibility],
    least: Visibility,
    from: RowRef,
    to: &mut Row,
) -> bool {
    let before = to.clone();
    for (field, &visibility) in schema.fields().iter().zip(visibilities) {
        match visibility {
            Visibility::Hidden => to.blank_field(schema, field),
            _ if visibility >= least => to.copy_field(field, from),
            _ => {}
        }
    }
    *to != before
}
