//! Which bodies a client predicts: its own, those near that, and those that touch them.

use std::{collections::BTreeMap, time::Duration};

use tickwire_replication::NetId;

use crate::{
    limits::{MAX_ATTACHMENT_DEPTH, MAX_PREDICTED_BODIES},
    placement::Placed,
    rollback::{body::BodyOf, settings::RollbackSettings},
    spawn::{BodyKey, SpawnKey},
    vector::Vector,
};

/// How often a client's set is chosen anew.
pub(super) const REVIEW_INTERVAL: Duration = Duration::from_millis(100);

/// How long the budget must have had room for more bodies before the set grows.
pub(super) const GROWTH_WAIT: Duration = Duration::from_secs(1);

/// The weight of each tick in the average of how many bodies there is room for.
const CAPACITY_GAIN: f64 = 0.125;

/// A body that is predicted already counts as this many times as far, so that it does not come and go.
const HYSTERESIS: f64 = 0.8;

/// Where all bodies are after a step.
pub(super) struct BodyIndex {
    /// Each body's key, and its position unless it is nowhere.
    pub by_actor: BTreeMap<NetId, (BodyKey, Option<Vector>)>,
    /// Those that are somewhere, in the order of their first coordinates.
    sorted: Vec<(Vector, NetId)>,
    /// Those that are nowhere, such as the state of a match. Every client predicts them.
    placeless: Vec<NetId>,
    spawns: BTreeMap<SpawnKey, NetId>,
}

impl BodyIndex {
    pub fn new<T: Placed, I, E>(bodies: &[BodyOf<T, I, E>]) -> Self {
        let placements: BTreeMap<_, _> = bodies
            .iter()
            .filter_map(|it| Some((it.actor?, (it.key, it.state.placement()))))
            .collect();
        let by_actor: BTreeMap<_, _> = (placements.iter())
            .map(|(&actor, &(key, own))| {
                // What is attached counts as where its parent is.
                let parents = std::iter::successors(Some(own), |placement| {
                    placements.get(&placement.base().actor()?).map(|(_, parent)| *parent)
                });
                let root = parents.take(MAX_ATTACHMENT_DEPTH + 1).last().unwrap_or(own);
                (actor, (key, root.local().map(|_| Vector(root.in_world()))))
            })
            .collect();
        let mut sorted: Vec<_> =
            by_actor.iter().filter_map(|(&actor, (_, at))| Some(((*at)?, actor))).collect();
        sorted.sort_by(|a, b| a.0.0[0].total_cmp(&b.0.0[0]));
        let placeless =
            by_actor.iter().filter(|(_, (_, at))| at.is_none()).map(|(&actor, _)| actor).collect();
        let spawns =
            by_actor.iter().filter_map(|(&actor, (key, _))| Some((key.spawn()?, actor))).collect();
        Self { by_actor, sorted, placeless, spawns }
    }

    pub fn actor_of_spawn(&self, key: SpawnKey) -> Option<NetId> {
        self.spawns.get(&key).copied()
    }

    fn position(&self, actor: NetId) -> Option<Vector> {
        self.by_actor.get(&actor)?.1
    }

    /// The bodies within `reach` of a point, each with its distance.
    fn around(&self, centre: Vector, reach: f64) -> impl Iterator<Item = (f64, NetId)> {
        let first = self.sorted.partition_point(|(at, _)| at.0[0] < centre.0[0] - reach);
        let slice =
            self.sorted[first..].iter().take_while(move |(at, _)| at.0[0] <= centre.0[0] + reach);
        slice
            .map(move |&(at, actor)| ((at - centre).length(), actor))
            .filter(move |(apart, _)| *apart <= reach)
    }
}

pub(super) struct PredictedSet {
    /// The client's own body first, and then the others from the most important on.
    actors: Vec<NetId>,
    /// Their keys, which outlast the bodies that a step despawns.
    keys: Vec<BodyKey>,
    /// How many bodies the budget has room for.
    limit: usize,
    /// How many the last few ticks have had room for on average, so that one retransmission changes little.
    capacity: Option<f64>,
    /// The least of that since the limit last had a chance to grow, and the ticks since.
    least_capacity: (usize, u64),
}

impl PredictedSet {
    pub fn new() -> Self {
        Self {
            actors: Vec::new(),
            keys: Vec::new(),
            limit: usize::MAX,
            capacity: None,
            least_capacity: (usize::MAX, 0),
        }
    }

    pub fn actors(&self) -> &[NetId] {
        &self.actors
    }

    pub fn has_key(&self, key: BodyKey) -> bool {
        self.keys.contains(&key)
    }

    pub fn clear(&mut self) {
        self.actors.clear();
        self.keys.clear();
    }

    /// Adds the tick's `spawns`, and drops the bodies that are gone or that the client may not have.
    pub fn finish_tick(
        &mut self,
        mut spawns: Vec<NetId>,
        index: &BodyIndex,
        mut is_relevant: impl FnMut(NetId) -> bool,
    ) {
        spawns.retain(|actor| !self.actors.contains(actor));
        self.actors.append(&mut spawns);
        self.actors.retain(|&actor| index.by_actor.contains_key(&actor) && is_relevant(actor));
        self.actors.truncate(MAX_PREDICTED_BODIES);
        self.keys.clear();
        self.keys.extend(self.actors.iter().map(|actor| index.by_actor[actor].0));
    }

    /// Takes how many bodies the last tick had room for. Returns whether the set is now too large.
    pub fn follow_budget(&mut self, capacity: Option<usize>, growth_ticks: u64) -> bool {
        let Some(latest) = capacity.map(|it| it.min(2 * MAX_PREDICTED_BODIES) as f64) else {
            return false;
        };
        let average = self.capacity.map_or(latest, |old| old + (latest - old) * CAPACITY_GAIN);
        self.capacity = Some(average);
        let capacity = (average.round() as usize).max(1);
        self.least_capacity = (self.least_capacity.0.min(capacity), self.least_capacity.1 + 1);
        self.limit = self.limit.min(capacity);
        if self.least_capacity.1 >= growth_ticks {
            // It takes room for two more to add one, or a body would come and go each second.
            self.limit = self.limit.max(self.least_capacity.0 - 1);
            self.least_capacity = (usize::MAX, 0);
        }
        self.actors.len() > self.limit
    }

    /// Chooses the set anew around the body `own`, among the bodies that are `is_relevant` to the client.
    pub fn review(
        &mut self,
        own: NetId,
        index: &BodyIndex,
        settings: &RollbackSettings,
        mut is_relevant: impl FnMut(NetId) -> bool,
    ) {
        let (old, limit) = (std::mem::take(&mut self.actors), self.limit.min(settings.max_bodies));
        let weighted = |(distance, actor): (f64, NetId)| {
            (if old.contains(&actor) { distance * HYSTERESIS } else { distance }, actor)
        };
        let near = |centre: Option<Vector>, reach: f64| {
            let found =
                centre.into_iter().flat_map(|centre| index.around(centre, reach / HYSTERESIS));
            let mut found: Vec<_> =
                found.map(weighted).filter(|(distance, _)| *distance <= reach).collect();
            found.sort_by(|a, b| a.0.total_cmp(&b.0));
            found.into_iter().map(|(_, actor)| actor)
        };
        // The client's own spawns stay however far they fly, so that they are never seen to slow down.
        let own_spawns = old.iter().copied().filter(|actor| {
            matches!(index.by_actor.get(actor), Some((BodyKey::Spawn(key), _)) if key.cause() == own)
        });
        let mut add = |actors: &mut Vec<NetId>, actor| {
            if actors.len() < limit && !actors.contains(&actor) && is_relevant(actor) {
                actors.push(actor);
            }
        };
        let first = [own].into_iter().chain(index.placeless.iter().copied());
        let chosen = first.chain(near(index.position(own), settings.range)).chain(own_spawns);
        chosen.for_each(|actor| add(&mut self.actors, actor));

        let mut next = 0;
        while let Some(&member) = self.actors.get(next).filter(|_| self.actors.len() < limit) {
            near(index.position(member), settings.touch_distance)
                .for_each(|it| add(&mut self.actors, it));
            next += 1;
        }
    }
}
