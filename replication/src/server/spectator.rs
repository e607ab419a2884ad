//! The view of a client that is in every group, owns nothing and records a replay. It needs no
//! connection, so it has each tick's changes in that tick.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::Server;
use crate::{
    LevelId, Moment, Relevancy, Schema, Tick,
    interest::{add_dependents, source},
    messages::Call,
    presence::{Ending, Presence},
    schema::{Row, Sight, Standing, empty_part},
    tap::{Change, Identity, Spout, Tap},
    time::Shift,
    timeline::Stamp,
    world::{Dating, Object, Place, World},
};

/// What the spectator has of an object.
struct Seen {
    row: Row,
    dating: Dating,
    /// The tick of its last state, and where that is among the tick's changes.
    written: (Tick, usize),
}

type Family = SmallVec<[NetId; 2]>;

#[derive(Default)]
pub(super) struct Spectator {
    tap: Tap,
    has_looked: bool,
    seen: HashMap<NetId, Seen>,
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
    pub(crate) fn open_tap(&mut self) -> Option<Spout> {
        (!self.spectator.tap.is_open()).then(|| {
            let (tap, spout) = Tap::open();
            self.spectator = Spectator { tap, ..Spectator::default() };
            spout
        })
    }
}

impl Spectator {
    /// Takes a call to all, whose target may be gone by the end of the tick.
    pub fn hear(&mut self, world: &World, call: &Call) {
        if !self.tap.is_open() {
            return;
        }
        if let Some(target) = call.target {
            let Ok(actor) = world.actor_place(target) else { return };
            if !self.look_at(world, actor).contains(&target) {
                return;
            }
        }
        self.calls.push(Change::Call { call: call.clone(), tick: world.tick });
    }

    /// Takes the tick's changes, once the world has its snapshot.
    pub fn follow(&mut self, world: &World) {
        if !self.tap.is_open() {
            if self.has_looked {
                *self = Self::default();
            }
            return;
        }
        let stopped = std::mem::take(&mut self.stopped);
        for &(_, actor, _) in &world.changes.despawned {
            self.keep_only(world, actor, &[]);
        }
        for actor in self.actors_to_look_at(world) {
            let visible = self.look_at(world, actor);
            self.keep_only(world, world[actor].id, &visible);
        }
        let tick = world.tick;
        for (id, date) in stopped {
            if let Some(seen) = self.seen.get(&id).filter(|seen| seen.written.0 < tick) {
                let shift = Some(Shift(Shift::between(tick, date).0.saturating_add(1)));
                let stamp = Stamp { shift, ..Stamp::at(tick) };
                self.states.push(Change::State { id, stamp, row: seen.row.clone() });
            }
        }
        let changes = self.states.drain(..).chain(self.calls.drain(..)).chain(self.ends.drain(..));
        self.tap
            .pour([Change::Tick(tick)].into_iter().chain(changes).chain([Change::Complete(tick)]));
    }

    fn actors_to_look_at(&mut self, world: &World) -> Vec<Place> {
        let mut places: Vec<_> = match std::mem::replace(&mut self.has_looked, true) {
            true => world.changes.reviewed.clone(),
            false => world.actors().collect(),
        };
        places.retain(|&place| world.actor(place).is_some());
        add_dependents(world, &mut places);
        places.extend(world.changes.changed.iter().filter(|&&place| world.actor(place).is_some()));
        // Ids in order are cheap to store.
        places.sort_by_cached_key(|&place| world[place].id);
        places.dedup();
        places
    }

    /// Takes what can be seen of an actor and its subobjects, and returns which those are.
    fn look_at(&mut self, world: &World, actor: Place) -> Family {
        if !is_visible(world, actor) {
            return Family::new();
        }
        let physics = world.root(actor).config.physics;
        let standing = Standing { replay: true, physics, ..Standing::default() };
        let mut visible: SmallVec<[(Place, Sight); 4]> = SmallVec::new();
        for place in world.family(actor) {
            let object = &world[place];
            let above = object.parent.map_or(Some(Sight::Live), |parent| {
                visible.iter().find(|(other, _)| *other == parent).map(|&(_, sight)| sight)
            });
            let sight = above.map(|above| above.min(object.audience.sight(standing)));
            if let Some(sight) = sight.filter(|&sight| sight > Sight::Hidden || object.is_static) {
                visible.push((place, sight));
                self.take(world, object, standing, sight);
            }
        }
        visible.into_iter().map(|(place, _)| world[place].id).collect()
    }

    fn take(&mut self, world: &World, object: &Object, standing: Standing, limit: Sight) {
        let (id, tick, schema) = (object.id, world.tick, world.protocol.schema_at(object.kind));
        let sights = object.sights(schema, standing, limit);
        let shift = match object.dating {
            Dating::Tick => None,
            Dating::Own(date) | Dating::Relayed { date, .. } => Some(Shift::between(tick, date)),
        };
        let stamp = Stamp { shift, is_cut: object.teleported_at == tick, ..Stamp::at(tick) };
        let written = (tick, self.states.len());
        match self.seen.entry(id) {
            Entry::Vacant(vacancy) => {
                let mut row = Row::blank(schema);
                copy_visible(schema, &sights, Sight::Initial, &object.row, &mut row);
                vacancy.insert(Seen { row: row.clone(), dating: object.dating, written });
                self.families.entry(world[object.actor].id).or_default().push(id);
                let parent = object.parent.map(|parent| world[parent].id);
                let identity =
                    Identity { kind: object.kind, parent, presence: Presence::default() };
                let stamp = Stamp { is_cut: false, ..stamp };
                self.states.push(Change::Spawn { id, identity, stamp, row });
            }
            Entry::Occupied(seen) => {
                let seen = seen.into_mut();
                // A call made it look earlier in this tick, and one state is all that a tick has.
                let earlier =
                    self.states.get_mut(seen.written.1).filter(|_| seen.written.0 == tick);
                let is_new = matches!(earlier, Some(Change::Spawn { .. }));
                let least = if is_new { Sight::Initial } else { Sight::Live };
                let has_changed = copy_visible(schema, &sights, least, &object.row, &mut seen.row);
                let is_redated =
                    std::mem::replace(&mut seen.dating, object.dating) != object.dating;
                match earlier {
                    Some(
                        Change::Spawn { stamp: old, row, .. }
                        | Change::State { stamp: old, row, .. },
                    ) => {
                        *old = Stamp { is_cut: stamp.is_cut && !is_new, ..stamp };
                        row.clone_from(&seen.row);
                    }
                    _ if has_changed || is_redated => {
                        seen.written = written;
                        self.states.push(Change::State { id, stamp, row: seen.row.clone() });
                    }
                    _ => return,
                }
            }
        }
        if let Dating::Relayed { date, is_still: true } = object.dating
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
            let lives_on = is_unloaded || world.place(id).is_ok();
            let ending = if lives_on { Ending::Left } else { Ending::Despawned };
            self.seen.remove(&id);
            self.ends.push(Change::End { id, ending, tick: world.tick });
            false
        });
        if family.is_empty() {
            self.families.remove(&actor);
        }
    }
}

/// The rules of relevancy, less those that keep an actor from some spectators and not from others.
fn is_visible(world: &World, actor: Place) -> bool {
    let config = &world.root(actor).config;
    match (config.relevancy, source(world, actor)) {
        (Relevancy::Never, _) => false,
        (relevancy, _) if relevancy == Relevancy::Always || config.team.is_some() => true,
        (_, Some(source)) => is_visible(world, source),
        (relevancy, None) => relevancy != Relevancy::OwnerOnly && !config.hidden,
    }
}

/// Copies the fields that have at least the sight `least`, blanks the hidden ones, and returns whether
/// that changed anything.
fn copy_visible(schema: &Schema, sights: &[Sight], least: Sight, from: &Row, to: &mut Row) -> bool {
    let mut has_changed = false;
    for (field, &sight) in schema.fields().iter().zip(sights) {
        let is_hidden = sight == Sight::Hidden;
        if !is_hidden && sight < least {
            continue;
        }
        for lane in field.lanes.clone() {
            let code = if is_hidden { schema.blank()[lane] } else { from.lanes[lane] };
            has_changed |= std::mem::replace(&mut to.lanes[lane], code) != code;
        }
        for part in field.parts.clone() {
            let value = if is_hidden { empty_part() } else { from.parts[part].clone() };
            has_changed |= to.parts[part] != value;
            to.parts[part] = value;
        }
    }
    has_changed
}
