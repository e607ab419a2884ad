//! What a capture on the server records: the view of a client that is in every group, owns nothing
//! and records a replay. It needs no connection, so it has each tick's changes in that tick.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::NetId;

use crate::{
    base::{LevelId, Moment, Tick, TickOffset},
    messages::RpcMessage,
    schema::{Relation, Row, RowRef, Schema, Visibility},
    send::{Change, ChangeReceiver, ChangeSender, Identity, add_dependents, source},
    timeline::Timestamp,
    world::{ActorFlags, CloseReason, Object, ObjectIndex, Relevancy, Timing, World},
};

/// What was last recorded of an object.
struct RecordedObject {
    row: Row,
    timing: Timing,
    /// The tick of its last state, and that state's position in [`Spectator::states`].
    written: (Tick, usize),
}

type Family = SmallVec<[NetId; 2]>;

#[derive(Default)]
pub(super) struct Spectator {
    recorder: ChangeSender,
    /// Whether a first tick, which has every actor, has been recorded.
    has_started: bool,
    seen: HashMap<NetId, RecordedObject>,
    /// The recorded objects of each actor: itself, and then its subobjects.
    families: HashMap<NetId, Family>,
    /// The delegated objects that have stopped, and when. The next tick repeats their state with a
    /// later timestamp, which is the only way to say so.
    stopped: Vec<(NetId, Moment)>,
    /// The tick's changes, in three lists, since a client takes states first, then RPCs, then ends.
    states: Vec<Change>,
    rpcs: Vec<Change>,
    ends: Vec<Change>,
}

impl Spectator {
    /// Starts a recording. Nothing if one is under way.
    pub fn start(&mut self) -> Option<ChangeReceiver> {
        (!self.recorder.is_open()).then(|| {
            let (recorder, receiver) = ChangeSender::open();
            *self = Self { recorder, ..Self::default() };
            receiver
        })
    }

    /// Records an RPC to all clients. Its actor is recorded now, since it may be gone by the end of
    /// the tick.
    pub fn record_rpc(&mut self, world: &World, rpc: &RpcMessage) {
        if !self.recorder.is_open() {
            return;
        }
        if let Some(target) = rpc.target {
            let Ok(actor) = world.actor_index_of(target) else { return };
            if !self.record_actor(world, actor).contains(&target) {
                return;
            }
        }
        self.rpcs.push(Change::Rpc { rpc: rpc.clone(), tick: world.tick });
    }

    /// Records the tick's changes, once the world has its snapshot.
    pub fn record_tick(&mut self, world: &World) {
        if !self.recorder.is_open() {
            if self.has_started {
                *self = Self::default();
            }
            return;
        }
        let stopped = std::mem::take(&mut self.stopped);
        for despawn in &world.changes.despawned {
            self.end_all_but(world, despawn.id, &[]);
        }
        for actor in self.changed_actors(world) {
            let visible = self.record_actor(world, actor);
            self.end_all_but(world, world[actor].id, &visible);
        }
        let tick = world.tick;
        for (id, moment) in stopped {
            if let Some(seen) = self.seen.get(&id).filter(|seen| seen.written.0 < tick) {
                let offset =
                    Some(TickOffset(TickOffset::between(tick, moment).0.saturating_add(1)));
                let timestamp = Timestamp { offset, ..Timestamp::at(tick) };
                self.states.push(Change::State { id, timestamp, row: seen.row.clone() });
            }
        }
        let changes = self.states.drain(..).chain(self.rpcs.drain(..)).chain(self.ends.drain(..));
        self.recorder
            .send([Change::Tick(tick)].into_iter().chain(changes).chain([Change::Complete(tick)]));
    }

    /// The actors of which anything may have changed in this tick, in the order of their ids.
    fn changed_actors(&mut self, world: &World) -> Vec<ObjectIndex> {
        let mut actors: Vec<_> = match std::mem::replace(&mut self.has_started, true) {
            true => world.changes.reviewed.clone(),
            false => world.actors().collect(),
        };
        actors.retain(|&index| world.actor(index).is_some());
        add_dependents(world, &mut actors);
        let changed = world.changes.changed.iter().map(|change| change.actor);
        actors.extend(changed.filter(|&actor| world.actor(actor).is_some()));
        // A capture stores ids in fewer bytes if they are in order.
        actors.sort_by_cached_key(|&index| world[index].id);
        actors.dedup();
        actors
    }

    /// Records what can be seen of an actor and its subobjects, and returns the ids of the visible
    /// ones.
    fn record_actor(&mut self, world: &World, actor: ObjectIndex) -> Family {
        if !is_visible(world, actor) {
            return Family::new();
        }
        let physics = world.actor_data(actor).config.physics;
        let relation = Relation { replay: true, physics, ..Relation::default() };
        let mut visible = Family::new();
        for index in world.family(actor) {
            let (object, limit) = (&world[index], world.visibility_limit(index, relation));
            let has_parent = object.parent.is_none_or(|parent| visible.contains(&world[parent].id));
            if has_parent && (limit > Visibility::Hidden || object.is_static) {
                visible.push(object.id);
                self.record_object(world, object, relation, limit);
            }
        }
        visible
    }

    /// Records an object's spawn, or its new state. `limit` is the most that may be seen of its
    /// fields.
    fn record_object(
        &mut self,
        world: &World,
        object: &Object,
        relation: Relation,
        limit: Visibility,
    ) {
        let (id, tick, schema) = (object.id, world.tick, world.protocol.schema_at(object.kind));
        let current = world.rows.get(object.row, schema);
        let visibilities = schema.visibilities(&object.field_audiences, relation, limit);
        let offset = match object.timing {
            Timing::Tick => None,
            Timing::Own(moment) | Timing::Relayed { moment, .. } => {
                Some(TickOffset::between(tick, moment))
            }
        };
        let timestamp =
            Timestamp { offset, is_teleport: object.teleported_at == tick, ..Timestamp::at(tick) };
        let written = (tick, self.states.len());
        match self.seen.entry(id) {
            Entry::Vacant(vacancy) => {
                let mut row = Row::blank(schema);
                copy_visible(schema, &visibilities, Visibility::Initial, current, &mut row);
                vacancy.insert(RecordedObject { row: row.clone(), timing: object.timing, written });
                self.families.entry(world[object.actor].id).or_default().push(id);
                let parent = object.parent.map(|parent| world[parent].id);
                let identity = Identity { kind: object.kind, parent, flags: ActorFlags::default() };
                let timestamp = Timestamp { is_teleport: false, ..timestamp };
                self.states.push(Change::Spawn { id, identity, timestamp, row });
            }
            Entry::Occupied(seen) => {
                let seen = seen.into_mut();
                // If an RPC had the object recorded earlier in this tick, that state is replaced,
                // since a tick has only one.
                let earlier =
                    self.states.get_mut(seen.written.1).filter(|_| seen.written.0 == tick);
                let is_new = matches!(earlier, Some(Change::Spawn { .. }));
                let least = if is_new { Visibility::Initial } else { Visibility::Live };
                let has_changed =
                    copy_visible(schema, &visibilities, least, current, &mut seen.row);
                let is_retimed =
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
                    _ if has_changed || is_retimed => {
                        seen.written = written;
                        self.states.push(Change::State { id, timestamp, row: seen.row.clone() });
                    }
                    _ => return,
                }
            }
        }
        if let Timing::Relayed { moment, is_still: true } = object.timing
            && self.stopped.last() != Some(&(id, moment))
        {
            self.stopped.push((id, moment));
        }
    }

    /// Records the end of those of an actor's recorded objects that are not `visible`.
    fn end_all_but(&mut self, world: &World, actor: NetId, visible: &[NetId]) {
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

/// Whether the spectator gets an actor. These are the rules of relevancy, without those that depend
/// on where a client is or what it has loaded.
fn is_visible(world: &World, actor: ObjectIndex) -> bool {
    let config = &world.actor_data(actor).config;
    match (config.relevancy, source(world, actor)) {
        (Relevancy::Never, _) => false,
        (relevancy, _) if relevancy == Relevancy::Always || config.team.is_some() => true,
        (_, Some(source)) => is_visible(world, source),
        (relevancy, None) => relevancy != Relevancy::OwnerOnly && !config.hidden,
    }
}

/// Copies the fields that are at least as visible as `least`, blanks the hidden ones, and returns
/// whether that changed anything.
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
