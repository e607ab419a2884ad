//! The things that a game does, each to the server and to the model alike.

use tickwire_replication::*;

use super::{
    game::{Game, any_budget},
    model::{CULL_DISTANCE, FULL_DETAIL_DISTANCE, Object, Settings, Value},
    types::{Gear, Letter, Mode, Shout, Spark, Unit, aim_of},
};

impl Game<'_> {
    /// A plain game only spawns, changes and despawns, with clients that come late.
    pub fn act(&mut self, is_plain: bool) {
        let actor = self.choices.pick_any(
            self.model.alive().filter(|(id, object)| object.actor == *id).map(|(id, _)| id),
        );
        let object = self.choices.pick_any(self.model.alive().map(|(id, _)| id));
        let player = self.choices.below(self.checkers.len());
        match (self.choices.below(if is_plain { 40 } else { 72 }), actor.zip(object)) {
            (0..4, _) | (_, None) => self.spawn(),
            (4..7, Some((_, object))) => self.despawn(object),
            (7, _) if self.checkers.len() < 4 && self.choices.one_in(3) => self.join(None),
            (7..24, Some((actor, _))) => self.change(actor),
            (24..40, Some((_, object))) => self.change(object),
            (40..43, Some((_, object))) => self.add_gear(object),
            (43..51, Some((actor, object))) => {
                self.reconfigure(actor, self.model.objects[&object].actor, player)
            }
            (51..53, Some((actor, _))) => self.flush(actor),
            (53, Some((_, object))) => self.restrict(object),
            (54..61, Some((actor, _))) => self.adjust_player(player, actor),
            (61..68, Some((_, object))) => self.send_rpc_to_clients(player, object),
            (_, Some((_, object))) => self.act_as_client(player, object),
        }
    }

    pub fn build_level(&mut self) {
        let units: Vec<_> = (0..3).map(|_| self.changed_unit(Unit::default())).collect();
        let ids: Vec<_> =
            units.iter().map(|unit| self.level.place(unit.clone()).unwrap().id()).collect();
        let full_detail = self.choices.pick(&[None, Some(FULL_DETAIL_DISTANCE)]);
        let config =
            ActorConfig::new().cull_distance(CULL_DISTANCE).full_detail_distance(full_detail);
        self.harness.server_mut().set_defaults::<Unit>(config).unwrap();
        self.harness.server_mut().load_level(&self.level).unwrap();
        for (id, unit) in ids.into_iter().zip(units) {
            self.record_unit(id, unit);
            self.model.objects.entry(id).and_modify(|object| object.settings.keep = true);
        }
    }

    pub fn wake_all(&mut self) {
        for (id, object) in self
            .model
            .objects
            .iter_mut()
            .filter(|(id, object)| object.is_alive && object.actor == **id)
        {
            self.harness.server_mut().wake(*id).unwrap();
            object.settings.dormancy = Dormancy::Awake;
        }
    }

    fn spawn(&mut self) {
        let unit = self.changed_unit(Unit::default());
        let id = self.harness.server_mut().spawn(unit.clone()).unwrap().id();
        self.record_unit(id, unit);
    }

    fn record_unit(&mut self, id: NetId, unit: Unit) {
        self.record(id, None, false, Value::Unit(unit));
        let gear = self.harness.server().subobject::<Gear>(id).unwrap().id();
        self.record(gear, Some(id), true, Value::Gear(Gear::default()));
    }

    fn record(&mut self, id: NetId, parent: Option<NetId>, is_static: bool, value: Value) {
        let actor = parent.map_or(id, |parent| self.model.objects[&parent].actor);
        let (settings, values) = (Settings::default(), vec![value]);
        let object = Object {
            actor,
            parent,
            is_static,
            is_alive: true,
            values,
            published: 0,
            settings,
            revealed_to: Default::default(),
            is_flushed: false,
            is_owner_only: false,
            was_restricted: false,
        };
        self.model.objects.insert(id, object);
        self.note_flush(actor);
    }

    fn note_flush(&mut self, actor: NetId) {
        self.model.objects.entry(actor).and_modify(|object| object.is_flushed = true);
    }

    fn add_gear(&mut self, parent: NetId) {
        self.model.version += 1;
        let gear = Gear { version: self.model.version, wear: 0.0 };
        let id = self.harness.server_mut().add_subobject(parent, gear.clone()).unwrap().id();
        self.record(id, Some(parent), false, Value::Gear(gear));
    }

    fn despawn(&mut self, id: NetId) {
        assert_eq!(
            self.harness.server_mut().despawn(id).is_err(),
            self.model.objects[&id].is_static
        );
        if !self.model.objects[&id].is_static {
            self.note_flush(self.model.objects[&id].actor);
            self.mark_despawned(id);
        }
    }

    fn mark_despawned(&mut self, id: NetId) {
        self.model.objects.entry(id).and_modify(|object| object.is_alive = false);
        let children: Vec<_> = self
            .model
            .alive()
            .filter(|(_, object)| object.parent == Some(id))
            .map(|(id, _)| id)
            .collect();
        children.into_iter().for_each(|child| self.mark_despawned(child));
    }

    fn change(&mut self, id: NetId) {
        let value = match self.model.objects[&id].values.last().cloned() {
            Some(Value::Unit(unit)) => {
                let unit = self.changed_unit(unit);
                self.harness.server_mut().set(id, &unit).unwrap();
                Value::Unit(unit)
            }
            _ => {
                self.model.version += 1;
                let gear = Gear {
                    version: self.model.version,
                    wear: self.choices.below(100) as f32 / 7.0,
                };
                *self.harness.server_mut().get_mut(id).unwrap() = gear.clone();
                Value::Gear(gear)
            }
        };
        self.model.objects.entry(id).and_modify(|object| object.values.push(value));
    }

    fn changed_unit(&mut self, mut unit: Unit) -> Unit {
        self.model.version += 1;
        let (version, choices) = (self.model.version, &mut self.choices);
        [unit.version, unit.secret, unit.disguise, unit.pose, unit.origin, unit.diary] =
            [version; 6];
        unit.aim = aim_of(version / 8);
        match choices.below(16) {
            0..3 => unit.position = [0; 2].map(|_| choices.below(120) as f32),
            3..8 => unit.position[choices.below(2)] += choices.below(7) as f32 - 3.0,
            8..10 => {
                (unit.velocity[choices.below(2)], unit.heading) =
                    (choices.below(9) as f32 - 4.0, (choices.below(8) as f32 - 4.0) * 45.0)
            }
            10 => unit.badge = choices.below(3) as u8,
            11 => {
                unit.mode = choices
                    .pick_any(self.model.objects.keys().copied())
                    .map_or(Mode::Idle, Mode::Chasing)
            }
            12 => unit.mode = Mode::Saying("é".repeat(choices.below(30))),
            13 if choices.one_in(3) => {
                unit.cargo = (version..).take(choices.pick(&[0, 3, 60, 210, 600])).collect()
            }
            14 if !unit.cargo.is_empty() => {
                unit.cargo.remove(choices.below(unit.cargo.len()));
            }
            _ => unit.cargo.insert(choices.below(unit.cargo.len() + 1), version),
        }
        unit
    }

    fn reconfigure(&mut self, actor: NetId, other: NetId, player: usize) {
        let (choices, old) = (&mut self.choices, self.model.settings(actor).clone());
        let mut new = old.clone();
        // An actor that depended on a static one would depend on its level, which the model leaves out.
        let other = Some(other).filter(|other| other.serial().is_some()).unwrap_or(actor);
        let group = choices.pick(&[None, None, Some(Group::new(0)), Some(Group::new(1))]);
        match choices.below(12) {
            0..3 => new.owner = self.model.players[player].id.map_or(Owner::Server, Owner::Client),
            3 => new.owner = choices.pick(&[Owner::Server, Owner::Actor(other)]),
            4 => (new.autonomous, new.physics) = (choices.one_in(2), choices.one_in(3)),
            5 | 6 => {
                use Relevancy::*;
                new.relevancy = choices.pick(&[
                    Distance,
                    Distance,
                    Always,
                    OwnerOnly,
                    Revealed,
                    LikeOwner,
                    Parent(other),
                    Custom,
                    Never,
                ]);
            }
            7 => (new.hidden, new.keep) = (choices.one_in(3), choices.one_in(2)),
            8 => (new.room, new.team) = choices.pick(&[(group, None), (None, group)]),
            9 | 10 => {
                new.dormancy = choices.pick(&[
                    Dormancy::Awake,
                    Dormancy::All,
                    Dormancy::Partial,
                    Dormancy::Partial,
                ])
            }
            _ => new.update_rate = choices.pick(&[None, Some(2.0), Some(11.0)]),
        }
        let is_alive = |id| self.model.objects[&id].is_alive;
        let owner = if matches!(new.owner, Owner::Actor(owner) if !is_alive(owner)) {
            Owner::Server
        } else {
            new.owner
        };
        let relevancy = if matches!(new.relevancy, Relevancy::Parent(parent) if !is_alive(parent)) {
            Relevancy::Distance
        } else {
            new.relevancy
        };
        let result = self.harness.server_mut().configure(actor, |config| {
            let config = config
                .owner(owner)
                .autonomous(new.autonomous)
                .physics(new.physics)
                .relevancy(relevancy)
                .hidden(new.hidden);
            config
                .keep_out_of_range(new.keep)
                .room(new.room)
                .team(new.team)
                .dormancy(new.dormancy)
                .update_rate(new.update_rate)
        });
        match result {
            Ok(()) if new.dormancy != old.dormancy => self.note_flush(actor),
            Ok(()) => {}
            Err(error) => {
                return assert_eq!(
                    error,
                    Error::NotAllowed(other, "would be its own owner or parent")
                );
            }
        }
        self.model.objects.entry(actor).and_modify(|object| object.settings = new);
    }

    fn flush(&mut self, actor: NetId) {
        self.harness.server_mut().flush(actor).unwrap();
        self.note_flush(actor);
    }

    fn restrict(&mut self, id: NetId) {
        let Some(object) = self
            .model
            .objects
            .get_mut(&id)
            .filter(|object| object.parent.is_some() && id.serial().is_some())
        else {
            return;
        };
        (object.is_owner_only, object.was_restricted) = (!object.is_owner_only, true);
        self.harness
            .server_mut()
            .set_audience(id, if object.is_owner_only { Audience::OWNER } else { Audience::ALL })
            .unwrap();
    }

    fn adjust_player(&mut self, index: usize, actor: NetId) {
        let is_connected = self.harness.client_id(self.checkers[index].peer).is_some();
        let (choices, player, server) =
            (&mut self.choices, &mut self.model.players[index], self.harness.server_mut());
        let Some(client) = player.id else { return };
        fn toggle<T: Ord>(set: &mut std::collections::BTreeSet<T>, member: T) -> bool {
            !set.remove(&member) && set.insert(member)
        }
        match choices.below(14) {
            0..4 => {
                player.viewers = (0..choices.pick(&[0, 1, 1, 1, 2]))
                    .map(|_| [0; 2].map(|_| choices.below(120) as f32))
                    .collect();
                let viewers: Vec<_> =
                    player.viewers.iter().map(|&at| Viewer::at(at).facing([1.0, 0.0])).collect();
                server.set_viewers(client, &viewers).unwrap();
            }
            4..6 => {
                let group = Group::new(choices.below(2) as u64);
                server.set_in_group(client, group, toggle(&mut player.groups, group)).unwrap();
            }
            6..8 => {
                let actor =
                    player.hidden.iter().copied().find(|&id| server.contains(id)).unwrap_or(actor);
                server.set_hidden_from(actor, client, toggle(&mut player.hidden, actor)).unwrap();
            }
            8 | 9 => {
                server.set_dormant_for(actor, client, toggle(&mut player.dormant, actor)).unwrap()
            }
            12 | 13 => {
                let group = Group::new(choices.below(2) as u64);
                let groups = &mut self.model.objects.get_mut(&actor).unwrap().revealed_to;
                server.set_revealed_to(actor, group, toggle(groups, group)).unwrap();
            }
            10 => {
                player.is_replay = choices.one_in(3);
                server.set_replay(client, player.is_replay).unwrap();
            }
            _ => {
                if is_connected {
                    self.checkers[index].budget = any_budget(choices);
                    server.set_budget(client, self.checkers[index].budget).unwrap();
                }
            }
        }
    }

    fn next_shout(&mut self) -> Shout {
        self.model.serial += 1;
        Shout { serial: self.model.serial, padding: vec![1; self.choices.pick(&[0, 0, 0, 9, 150])] }
    }

    fn send_rpc_to_clients(&mut self, index: usize, id: NetId) {
        let (shout, kind, actor) =
            (self.next_shout(), self.choices.below(5), self.model.objects[&id].actor);
        let (serial, server) = (shout.serial, self.harness.server_mut());
        let owner = self.model.players.iter().position(|player| self.model.owns(player, id));
        let (result, addressee) = match (kind, self.model.players[index].id) {
            (0, Some(client)) => (server.send(client, &shout), Some(index)),
            (1, _) => (server.call_owner(id, &shout), owner),
            (2, _) => (server.multicast(id, &Letter(shout)), None),
            (3, _) => (server.multicast(id, &Spark(serial)), None),
            _ => (server.multicast(id, &shout), None),
        };
        match result {
            Ok(()) => addressee.into_iter().for_each(|index| self.checkers[index].expect(serial)),
            Err(Error::NotRelevant(..)) => {}
            Err(Error::NotOwned(_) | Error::NotConnected) => return,
            Err(error) => panic!("{error}"),
        }
        let is_on_actor = kind != 0 || self.model.players[index].id.is_none();
        self.model.publish_where(|other| is_on_actor && other == actor);
        for (player, checker) in self.model.players.iter().zip(&mut self.checkers) {
            if !is_on_actor || self.model.relevance(player, actor) != Relevance::Hidden {
                checker.allow(serial);
            }
        }
    }

    fn act_as_client(&mut self, index: usize, id: NetId) {
        let (shout, kind) = (self.next_shout(), self.choices.below(24));
        let (peer, player) = (self.checkers[index].peer, &mut self.model.players[index]);
        let client = self.harness.client_mut(peer);
        match kind {
            0..6 => drop(client.call(id, &shout)),
            6..12 => client
                .send(&shout)
                .into_iter()
                .for_each(|()| self.checkers[index].on_rpc_sent(shout.serial)),
            12..16 => drop(client.request(id, "diary")),
            16..21 if !player.has_level => {
                player.has_level = client.load_level(&self.level).is_ok();
                self.checkers[index].awaits_level = player.has_level;
            }
            21 | 22 if player.has_level => {
                player.has_level = client.unload_level(self.level.id()).is_err();
                self.checkers[index].awaits_level &= player.has_level;
            }
            23 if client.id().is_some() => {
                let connection = self.harness.connection(peer);
                self.harness.server_mut().close(connection);
                self.join(Some(index));
            }
            _ => {}
        }
    }
}
