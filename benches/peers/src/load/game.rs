//! The world that a scene replicates, and what happens in it. It is the same for every contestant.

use fastrand::Rng;

use super::{
    body::{Body, TICK_RATE, YAW_STEP},
    scene::Scene,
};
use crate::gameplay::{Action, Elimination, Gear, Hit, Input, Rpc, Shield, Shot, Weapon};

// How often each player does something, on average, in a second.
const SHOTS: f32 = 2.0;
const ACTIONS: f32 = 1.0;
const PICKUPS: f32 = 0.2;
const ELIMINATIONS: f32 = 0.002;

const HIT_CHANCE: f32 = 0.2;
const FULL_SHIELD: u8 = 100;
const MAGAZINE: u8 = 30;
const WEAPON_KINDS: u8 = 20;
const PROJECTILE_SPEED: f32 = 80.0;
const PROJECTILE_TICKS: std::ops::RangeInclusive<u32> = 10..=50;

/// Something that a contestant must be told. Actors are numbered in the order of their spawns.
pub enum Change {
    Spawn(Body),
    Move(usize, Body),
    Despawn(usize),
    Gear(usize, Gear),
    /// An RPC from this player's client.
    ToServer(usize, Rpc),
    /// An RPC on this player, and the clients that are to get it.
    ToClients(usize, Rpc, Vec<usize>),
}

pub struct Game {
    scene: Scene,
    /// By actor; `None` once it is despawned.
    bodies: Vec<Option<Body>>,
    /// By player. Empty in a scene without gameplay.
    gear: Vec<Gear>,
    /// The actors that lie about to be picked up.
    loot: Vec<usize>,
    /// Each projectile's actor, and the tick in which it is despawned.
    projectiles: Vec<(usize, u32)>,
    random: Rng,
    tick: u32,
    changes: Vec<Change>,
}

impl Game {
    /// The first [`take_changes`](Self::take_changes) spawns the world.
    pub fn new(scene: Scene) -> Self {
        let players = if scene.setup.has_gameplay { scene.setup.clients } else { 0 };
        let gear = Gear {
            weapon: Weapon { kind: 0, ammo: MAGAZINE },
            shield: Shield { charge: FULL_SHIELD },
        };
        let mut game = Self {
            scene,
            bodies: Vec::new(),
            gear: vec![gear; players],
            loot: (scene.movers.max(players)..scene.actors).collect(),
            projectiles: Vec::new(),
            random: Rng::with_seed(1),
            tick: 0,
            changes: Vec::new(),
        };
        for _ in 0..scene.actors {
            let body = Body::scattered(scene.side(), &mut game.random);
            game.spawn(body);
        }
        game.changes.extend((0..players).map(|player| Change::Gear(player, gear)));
        game
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub fn spawn_count(&self) -> usize {
        self.bodies.len()
    }

    /// The actors that exist, from number `first` on, each with its number.
    pub fn bodies_from(&self, first: usize) -> impl Iterator<Item = (usize, &Body)> {
        (first..)
            .zip(&self.bodies[first..])
            .filter_map(|(actor, body)| Some((actor, body.as_ref()?)))
    }

    pub fn body(&self, actor: usize) -> Body {
        self.bodies[actor].expect("the actor exists")
    }

    pub fn gear(&self, actor: usize) -> Option<Gear> {
        self.gear.get(actor).copied()
    }

    /// The clients whose players are within `reach` of `body`.
    pub fn clients_near(&self, body: Body, reach: f32) -> impl Iterator<Item = usize> {
        (0..self.scene.setup.clients).filter(move |&it| self.body(it).distance(&body) <= reach)
    }

    pub fn step(&mut self) {
        self.tick += 1;
        let side = self.scene.side();
        for (actor, body) in self.bodies[..self.scene.movers].iter_mut().flatten().enumerate() {
            body.run(side, &mut self.random);
            self.changes.push(Change::Move(actor, *body));
        }
        self.move_projectiles();
        let gear_before = self.gear.clone();
        (0..self.gear.len()).for_each(|player| self.play(player));
        for (player, before) in gear_before.into_iter().enumerate() {
            if self.gear[player] != before {
                self.changes.push(Change::Gear(player, self.gear[player]));
            }
        }
    }

    fn move_projectiles(&mut self) {
        for (actor, last_tick) in std::mem::take(&mut self.projectiles) {
            if self.tick == last_tick {
                self.despawn(actor);
            } else if let Some(body) = &mut self.bodies[actor] {
                body.fly();
                self.changes.push(Change::Move(actor, *body));
                self.projectiles.push((actor, last_tick));
            }
        }
    }

    fn play(&mut self, player: usize) {
        let (yaw, pitch) = ((self.body(player).yaw / YAW_STEP) as u16, self.random.u16(..512));
        let input = Input { sequence: self.tick as u16, yaw, pitch, buttons: self.random.u8(..) };
        self.changes.push(Change::ToServer(player, input.into()));
        if self.happens(ACTIONS) {
            let action = Action { kind: self.random.u8(..8), target: self.random.u32(..50_000) };
            self.changes.push(Change::ToServer(player, action.into()));
        }
        if self.happens(SHOTS) {
            self.shoot(player, yaw);
        }
        if self.happens(PICKUPS) {
            self.swap_loot(player);
        }
        // The loser plays on, so that the load is the same in every lap.
        if self.happens(ELIMINATIONS) {
            let (loser, weapon) = (self.any_player() as u16, self.gear[player].weapon.kind);
            let rpc = Elimination { winner: player as u16, loser, weapon }.into();
            self.changes.push(Change::ToClients(player, rpc, (0..self.gear.len()).collect()));
        }
    }

    fn shoot(&mut self, player: usize, yaw: u16) {
        let body = self.body(player);
        let projectile = self.spawn(body.launch(PROJECTILE_SPEED));
        self.projectiles.push((projectile, self.tick + self.random.u32(PROJECTILE_TICKS)));

        let weapon = &mut self.gear[player].weapon;
        weapon.ammo = weapon.ammo.checked_sub(1).unwrap_or(MAGAZINE);
        let shot = Shot { shooter: player as u16, weapon: weapon.kind, yaw };
        let reach = self.scene.setup.cull_distance.unwrap_or(f32::INFINITY);
        let witnesses = self.clients_near(body, reach).collect();
        self.changes.push(Change::ToClients(player, shot.into(), witnesses));

        if self.random.f32() < HIT_CHANCE {
            let (victim, damage) = (self.any_player(), self.random.u8(10..40));
            let shield = &mut self.gear[victim].shield;
            shield.charge = shield.charge.saturating_sub(damage);
            let hit = Hit { victim: victim as u16, damage };
            self.changes.push(Change::ToClients(player, hit.into(), vec![player]));
        }
    }

    /// The player takes the nearest loot, a recharge or a weapon, and drops something where it stands.
    fn swap_loot(&mut self, player: usize) {
        let body = self.body(player);
        let distances = self.loot.iter().map(|&actor| self.body(actor).distance(&body));
        let Some((nearest, _)) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return;
        };
        self.despawn(self.loot[nearest]);
        self.loot[nearest] = self.spawn(Body { velocity: [0.0; 3], ..body });
        let gear = &mut self.gear[player];
        match self.random.bool() {
            true => gear.shield.charge = FULL_SHIELD,
            false => gear.weapon = Weapon { kind: self.random.u8(..WEAPON_KINDS), ammo: MAGAZINE },
        }
    }

    fn spawn(&mut self, body: Body) -> usize {
        let actor = self.bodies.len();
        self.bodies.push(Some(body));
        self.changes.push(Change::Spawn(body));
        actor
    }

    fn despawn(&mut self, actor: usize) {
        self.bodies[actor] = None;
        self.changes.push(Change::Despawn(actor));
    }

    fn happens(&mut self, times_a_second: f32) -> bool {
        self.random.f32() < times_a_second / TICK_RATE
    }

    fn any_player(&mut self) -> usize {
        self.random.usize(..self.gear.len())
    }
}
