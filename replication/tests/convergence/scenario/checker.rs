//! Checks all that one client is given against the model.

use std::collections::{BTreeMap, BTreeSet};

use tickwire_replication::{
    harness::{Harness, Peer},
    *,
};

use super::{
    balls::Balls,
    coverage::Coverage,
    model::{FULL_DETAIL_DISTANCE, Model, Player, Value},
    types::{Ball, Gear, Letter, Shout, Spark, Unit, Version, is_aim_within},
};

/// What the events say that the client has of an object.
#[derive(Debug, Default)]
struct KnownObject {
    tick: Tick,
    version: Version,
    /// The index, among the object's values, of the oldest with the cargo that it has.
    cargo: usize,
}

#[derive(Debug)]
pub struct ClientChecker {
    pub peer: Peer,
    pub budget: Option<usize>,
    /// Whether the server has yet to hear that it has loaded the level.
    pub awaits_level: bool,
    known: BTreeMap<NetId, KnownObject>,
    /// Of each ball that it has, the index among its values of the last that it was sent.
    balls: BTreeMap<NetId, usize>,
    /// The RPCs that the client may get, and those of them that it must.
    allowed: BTreeSet<u32>,
    expected: BTreeSet<u32>,
    /// The newest reliable RPC on each stream.
    newest_rpcs: [u32; 2],
    /// The client's own RPCs that have yet to reach the server, and the newest that has.
    undelivered: BTreeSet<u32>,
    newest_delivered: u32,
    fragment_bits: f64,
}

impl ClientChecker {
    pub fn new(peer: Peer, budget: Option<usize>) -> Self {
        let (known, allowed, expected, newest_rpcs, undelivered) = Default::default();
        Self {
            peer,
            budget,
            awaits_level: false,
            known,
            balls: BTreeMap::new(),
            allowed,
            expected,
            newest_rpcs,
            undelivered,
            newest_delivered: 0,
            fragment_bits: 0.0,
        }
    }

    pub fn allow(&mut self, serial: u32) {
        self.allowed.insert(serial);
    }

    pub fn expect(&mut self, serial: u32) {
        self.expected.insert(serial);
    }

    pub fn on_rpc_sent(&mut self, serial: u32) {
        self.undelivered.insert(serial);
    }

    pub fn on_rpc_delivered(&mut self, serial: u32) {
        assert!(
            std::mem::replace(&mut self.newest_delivered, serial) < serial,
            "an RPC came twice, or out of order"
        );
        self.undelivered.remove(&serial);
    }

    pub fn check_tick(
        &mut self,
        harness: &mut Harness,
        model: &Model,
        balls: &Balls,
        index: usize,
        coverage: &mut Coverage,
    ) {
        let sent: usize = harness.sent_to(self.peer).map(<[u8]>::len).sum();
        assert!(
            sent <= self.budget.unwrap_or(usize::MAX),
            "{sent} bytes on a budget of {:?}",
            self.budget
        );
        let mut has_events = false;
        while let Some(event) = harness.client_mut(self.peer).poll_event() {
            if !self.check_ball(&event, harness.client(self.peer), balls, coverage) {
                self.check_event(
                    event,
                    harness.client(self.peer),
                    model,
                    &model.players[index],
                    coverage,
                );
            }
            has_events = true;
        }
        if has_events {
            let client = harness.client(self.peer);
            assert!(
                client.ids().collect::<BTreeSet<_>>()
                    == self.known.keys().chain(self.balls.keys()).copied().collect(),
                "the events and the client disagree"
            );
            self.check_families(model);
            let bits = self.traffic(harness).map_or(0.0, |traffic| traffic.fragment_bits);
            coverage.note(
                "ticks with fragments",
                std::mem::replace(&mut self.fragment_bits, bits) < bits,
            );
        }
    }

    /// Returns whether the event was about a ball.
    fn check_ball(
        &mut self,
        event: &ClientEvent,
        client: &Client,
        balls: &Balls,
        coverage: &mut Coverage,
    ) -> bool {
        match *event {
            ClientEvent::Spawned { id, tick, .. } | ClientEvent::Changed { id, tick, .. }
                if balls.contains(id) =>
            {
                let index = self.balls.entry(id).or_default();
                *index = client
                    .get_at::<Ball>(id, tick)
                    .map_or(*index, |ball| balls.check_state(id, &ball, *index));
            }
            ClientEvent::Despawned { id, .. } | ClientEvent::Left { id, .. }
                if balls.contains(id) =>
            {
                assert!(self.balls.remove(&id).is_some(), "{id} was not there to go");
            }
            ClientEvent::Corrected { .. } => coverage.note("corrections", true),
            _ => return false,
        }
        true
    }

    fn check_event(
        &mut self,
        event: ClientEvent,
        client: &Client,
        model: &Model,
        player: &Player,
        coverage: &mut Coverage,
    ) {
        match event {
            ClientEvent::Spawned { id, parent, tick, .. } => {
                assert_eq!(parent, model.objects[&id].parent);
                assert!(
                    self.known.insert(id, KnownObject { tick, ..KnownObject::default() }).is_none(),
                    "{id} spawned twice"
                );
                if id.serial().is_some() {
                    self.check_state(id, tick, client, model, player, coverage);
                }
            }
            ClientEvent::Changed { id, tick, .. } => {
                assert!(self.known[&id].tick < tick, "{id} went back in time");
                self.check_state(id, tick, client, model, player, coverage);
                coverage.note("static changes", id.serial().is_none());
            }
            ClientEvent::Despawned { id, .. } => {
                assert!(
                    self.known.remove(&id).is_some() && !model.objects[&id].is_alive,
                    "{id} was not there to despawn"
                );
                coverage.note("despawns", true);
            }
            ClientEvent::Left { id, kept, .. } => {
                assert!(
                    if kept {
                        self.known.contains_key(&id)
                    } else {
                        self.known.remove(&id).is_some()
                    },
                    "{id} was not there to leave"
                );
                coverage.note("departures from relevancy", true);
            }
            ClientEvent::Rpc { rpc, .. } => self.check_rpc(&rpc, coverage),
            ClientEvent::Disconnected { reason, .. } => panic!("{reason}"),
            _ => {}
        }
    }

    fn check_rpc(&mut self, rpc: &Rpc, coverage: &mut Coverage) {
        let reliable = rpc
            .read::<Shout>()
            .map(|shout| (0, shout))
            .or(rpc.read().map(|Letter(shout)| (1, shout)));
        let serial = reliable
            .as_ref()
            .map_or_else(|| rpc.read::<Spark>().unwrap().0, |(_, shout)| shout.serial);
        assert!(self.allowed.remove(&serial), "RPC {serial} came twice, or to the wrong client");
        if let Some((stream, _)) = reliable {
            assert!(
                std::mem::replace(&mut self.newest_rpcs[stream], serial) < serial,
                "RPC {serial} came out of order"
            );
        }
        // A client may have unloaded the level of a static target while the RPC was on its way.
        let target = rpc.target().filter(|target| target.serial().is_some());
        assert!(
            target.is_none_or(|target| self.known.contains_key(&target)),
            "RPC {serial} came without its actor"
        );
        coverage.note("RPCs on actors", target.is_some());
        self.expected.remove(&serial);
    }

    /// A state is one that the server had, not older than the last, with nothing that is not the client's.
    fn check_state(
        &mut self,
        id: NetId,
        tick: Tick,
        client: &Client,
        model: &Model,
        player: &Player,
        coverage: &mut Coverage,
    ) {
        // The actor may have left and come back since the event, and its old states are then gone.
        let Some(value) = read(|| client.get_at(id, tick), || client.get_at(id, tick)) else {
            return;
        };
        let (object, known, version) =
            (&model.objects[&id], self.known.get_mut(&id).unwrap(), value.version());
        known.tick = tick;
        coverage.note("states", true);
        if value == Value::Gear(Gear::default()) {
            return;
        }
        assert!(
            std::mem::replace(&mut known.version, version) <= version,
            "{id} went back to version {version}"
        );
        let rights = player
            .allowed
            .get(&(id, version))
            .unwrap_or_else(|| panic!("{id} was forbidden at version {version}"));
        let source = object.values.iter().find(|source| source.version() == version).unwrap();
        let (Value::Unit(unit), Value::Unit(source)) = (&value, source) else {
            return assert_eq!(&value, source);
        };
        for (field, is_allowed) in [unit.secret, unit.disguise, unit.pose].into_iter().zip(rights) {
            assert!(field == 0 || (field == version && *is_allowed), "{id} gave away {unit:?}");
        }
        assert!(
            unit.diary == 0
                || player.allowed.get(&(id, unit.diary)).is_some_and(|rights| rights[0]),
            "{id} gave away its diary"
        );
        assert!((1..=version).contains(&unit.origin));
        assert_eq!(public(unit), public(source));
        assert!(is_aim_within(64.0, unit.aim, source.aim), "{id} aims at {}", unit.aim);
        coverage.note("coarse states", unit.aim != source.aim);

        // A large value has versions of its own.
        let has_cargo =
            |value: &Value| matches!(value, Value::Unit(other) if other.cargo == unit.cargo);
        let found = object.values[known.cargo..].iter().position(has_cargo);
        // An actor that is gone before its large values arrive is shown without them, to take an RPC.
        assert!(
            found.is_some() || (unit.cargo.is_empty() && known.cargo == 0),
            "{id} has a cargo that it never had, or an old one"
        );
        known.cargo += found.unwrap_or(0);
        coverage.note("secrets", unit.secret > 0);
        coverage.note("large values", unit.cargo.len() > 205);
    }

    /// There was a time at which an actor and its subobjects all had the values that the client has.
    fn check_families(&self, model: &Model) {
        let mut spans: BTreeMap<NetId, (Version, Version)> = BTreeMap::new();
        for (id, known) in
            self.known.iter().filter(|(id, known)| id.serial().is_some() && known.version > 0)
        {
            let mut holders = std::iter::successors(Some(&model.objects[id]), |object| {
                object.parent.map(|parent| &model.objects[&parent])
            });
            // One that is leaving stays, as it was, until the RPCs on it have arrived.
            if holders.any(|object| {
                object.was_restricted || (!object.is_alive && object.parent.is_some())
            }) || model.objects[id].actor.serial().is_none()
            {
                continue;
            }
            let next = model.objects[id]
                .values
                .iter()
                .map(Value::version)
                .find(|&version| version > known.version);
            let span = spans.entry(model.objects[id].actor).or_insert((0, Version::MAX));
            *span = (span.0.max(known.version), span.1.min(next.unwrap_or(Version::MAX)));
            assert!(span.0 < span.1, "{id} is not of the same time as the rest of its actor");
        }
    }

    fn traffic(&self, harness: &Harness) -> Option<Traffic> {
        harness.server().traffic(harness.client_id(self.peer)?).ok()
    }

    pub fn is_done(&self, harness: &Harness, target: Option<Tick>) -> bool {
        let is_complete =
            harness.client(self.peer).complete_tick() >= target && self.undelivered.is_empty();
        is_complete
            && !self.awaits_level
            && self
                .traffic(harness)
                .is_some_and(|traffic| self.expected.len() as u64 <= traffic.undeliverable_rpcs)
    }

    pub fn check_end(&self, harness: &Harness, model: &Model, index: usize) {
        let (client, player) = (harness.client(self.peer), &model.players[index]);
        assert_eq!(self.traffic(harness).unwrap().restarts + client.traffic().restarts, 0);
        for (&id, object) in &model.objects {
            let (settings, is_in_level) = (model.settings(id), object.actor.serial().is_none());
            let relevance = if object.is_alive && (player.has_level || !is_in_level) {
                model.relevance(player, object.actor)
            } else {
                Relevance::Hidden
            };
            let is_paused =
                settings.dormancy == Dormancy::Partial && player.dormant.contains(&object.actor);
            let is_withheld = model.is_withheld(player, id);
            match relevance {
                _ if id.serial().is_none() => assert_eq!(
                    client.contains(id),
                    object.is_alive && player.has_level,
                    "static {id}"
                ),
                _ if is_withheld && !object.is_static => {
                    assert!(!client.contains(id), "{id} is withheld")
                }
                Relevance::Relevant if is_paused && object.parent.is_some() => {}
                Relevance::Relevant => assert!(client.contains(id), "{id} is missing"),
                Relevance::OutOfRange if settings.keep => {}
                _ => assert!(!client.contains(id), "{id} is {relevance:?}, but there"),
            }
            if relevance == Relevance::Relevant && !is_paused && client.contains(id) {
                check_final_state(id, client, model, player, is_withheld);
            }
        }
    }
}

fn check_final_state(
    id: NetId,
    client: &Client,
    model: &Model,
    player: &Player,
    is_withheld: bool,
) {
    let (owns, object) = (model.owns(player, id), &model.objects[&id]);
    assert_eq!(client.owns(id), owns, "{id}");
    assert_eq!(
        client.role(id) == Ok(Role::AutonomousProxy),
        owns && model.settings(id).autonomous,
        "{id}"
    );
    match (read(|| client.get(id), || client.get(id)).unwrap(), object.published()) {
        (Value::Unit(unit), Value::Unit(source)) => {
            assert_eq!((public(&unit), &unit.cargo), (public(source), &source.cargo), "{id}");
            let distance = |[x, y]: &[f32; 2]| (x - unit.position[0]).hypot(y - unit.position[1]);
            let nearest = player.viewers.iter().map(distance).reduce(f32::min).filter(|_| !owns);
            let steps = nearest.unwrap_or(0.0) / FULL_DETAIL_DISTANCE as f32;
            assert!(is_aim_within(steps, unit.aim, source.aim), "{id} is too coarse");
            // What a level says is no secret.
            if id.serial().is_some() || object.published > 0 {
                assert_eq!(
                    [unit.secret, unit.disguise, unit.pose],
                    model.rights(player, id).map(|right| u32::from(right) * unit.version),
                    "{id}"
                );
            }
        }
        (value, _) if is_withheld => assert_eq!(value, Value::Gear(Gear::default()), "{id}"),
        (value, source) => assert_eq!(&value, source, "{id}"),
    }
}

fn read(
    unit: impl FnOnce() -> Result<Unit, Error>,
    gear: impl FnOnce() -> Result<Gear, Error>,
) -> Option<Value> {
    match unit().map(Value::Unit).or_else(|_| gear().map(Value::Gear)) {
        Err(Error::UnknownActor(_)) => None,
        result => Some(result.unwrap()),
    }
}

/// The fields that everyone gets exactly, with every update.
fn public(unit: &Unit) -> Unit {
    Unit {
        aim: 0.0,
        cargo: Vec::new(),
        secret: 0,
        disguise: 0,
        pose: 0,
        origin: 0,
        diary: 0,
        ..unit.clone()
    }
}
