//! A bot's AI: its goal, and the input that pursues it. It knows only what its client has been sent.

use anyhow::Result;
use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3Swizzles, dvec2};
use tickwire::{
    movement::{
        CharacterInput, CharacterState, Proxy,
        character::CharacterView,
        collision::{Among, BodyId, Collision},
    },
    prelude::*,
};

use super::aim::{Aim, angles_of};
use crate::arena::game::{
    actors::{Inventory, Pickup, PickupKind, Player, WeaponKind},
    fighter::{CHEST, FighterInput},
    map::{Map, ground_distance},
    player_pose::PlayerPose,
    rpcs::Say,
};

const REMARKS: [&str; 6] =
    ["nice shot", "behind you", "anyone got rockets?", "lag!", "on the lift", "gg"];

/// The distance within which a bot attacks, in metres.
const FIGHT_RANGE: f64 = 25.0;

enum Goal {
    Rest,
    Reach(DVec3),
    Ride(BodyId),
    Fight(Box<Proxy<PlayerPose>>),
}

pub struct Brain {
    random: Rng,
    aim: Aim,
    goal: Goal,
    /// Where the goal was last seen.
    target: DVec3,
    /// The loaded weapon to use, while there is a clear shot.
    weapon: Option<WeaponKind>,
    /// The seconds until the bot chooses a new goal.
    time_to_rethink: f64,
    /// The keys that the bot dodges with, forward and to the right, and the seconds until it changes them.
    dodge: (DVec2, f64),
    is_crouching: bool,
    /// For how many seconds the bot has been running without getting anywhere.
    stuck: f64,
}

impl Brain {
    pub fn new(mut random: Rng) -> Self {
        Self {
            aim: Aim::new(&mut random),
            time_to_rethink: 0.3 * random.f64(),
            random,
            goal: Goal::Rest,
            target: DVec3::X,
            weapon: None,
            dodge: (DVec2::ZERO, 0.0),
            is_crouching: false,
            stuck: 0.0,
        }
    }

    /// Call once a frame. Follows the target as the client draws it, and chooses a new goal when that
    /// is due.
    pub fn look(
        &mut self,
        client: &mut Client,
        now: Time,
        map: &Map,
        me: NetId,
        feet: DVec3,
    ) -> Result<()> {
        if self.time_to_rethink <= 0.0 {
            self.goal = self.choose(client, now, map, me, feet);
            let seconds = match self.goal {
                Goal::Rest => 0.7,
                Goal::Ride(_) => 4.5,
                _ => 2.2,
            };
            self.time_to_rethink = seconds * (0.4 + 1.2 * self.random.f64());
            self.aim.hesitate(&mut self.random);
            if self.random.u8(..15) == 0 {
                client.send(&Say { text: REMARKS[self.random.usize(..REMARKS.len())].into() })?;
            }
        }
        let target = match &mut self.goal {
            Goal::Rest => Some(self.target),
            Goal::Reach(spot) => Some(*spot).filter(|&spot| ground_distance(spot, feet) > 0.6),
            Goal::Ride(platform) => (client.server_tick(now))
                .and_then(|tick| map.scene.pose(*platform, tick))
                .map(|pose| pose.position().into()),
            Goal::Fight(enemy) => drawn(enemy, client, now, map),
        };
        match target {
            Some(target) => self.target = target,
            None => (self.goal, self.time_to_rethink) = (Goal::Rest, 0.0),
        }
        let has_shot = matches!(self.goal, Goal::Fight(_)) && can_see(map, feet, self.target);
        let is_safe = |&kind: &_| kind == WeaponKind::Rifle || feet.distance(self.target) > 5.0;
        let mut weapons = [WeaponKind::Launcher, WeaponKind::Rifle].into_iter().filter(is_safe);
        self.weapon = weapons.find(|&kind| has_shot && ammunition(client, me, kind) > 0);
        Ok(())
    }

    /// The input for one move, which lasts `step` seconds.
    pub fn act(&mut self, view: &CharacterView, body: &CharacterState, step: f64) -> FighterInput {
        let (to_target, is_fight) =
            (self.target - DVec3::from(view.position), matches!(self.goal, Goal::Fight(_)));
        let distance = to_target.xz().length();
        (self.time_to_rethink, self.dodge.1) = (self.time_to_rethink - step, self.dodge.1 - step);
        if self.dodge.1 <= 0.0 {
            let mut key = || f64::from(self.random.i8(-1..=1));
            self.dodge = (dvec2(key(), key()), 0.3 + 0.9 * self.random.f64());
            self.is_crouching = is_fight && self.random.u8(..8) == 0;
        }

        let is_aboard = body.base().is_some() && distance < 1.5;
        let keys = match self.goal {
            Goal::Rest => DVec2::ZERO,
            Goal::Ride(_) if is_aboard => DVec2::ZERO,
            Goal::Fight(_) if distance < 12.0 && self.weapon.is_some() => self.dodge.0,
            _ if self.stuck > 0.3 => dvec2(0.0, if self.dodge.0.y < 0.0 { -1.0 } else { 1.0 }),
            _ if distance > 6.0 && self.dodge.0.x == 0.0 => dvec2(1.0, self.dodge.0.y),
            _ => DVec2::X,
        };
        let is_blocked = keys == DVec2::X && DVec3::from(body.velocity()).xz().length() < 1.5;
        self.stuck =
            if is_blocked { self.stuck + 3.0 * step } else { (self.stuck - step / 8.0).max(0.0) };
        let jumps_per_second = if self.stuck > 0.2 {
            3.0
        } else if is_fight {
            0.3
        } else {
            0.1
        };
        let jumps = keys != DVec2::ZERO && self.random.f64() < jumps_per_second * step;

        // The input's yaw is the mouse's own, to which a turning platform adds.
        let wanted = angles_of(if is_fight { to_target } else { to_target.with_y(0.0) })
            - DVec2::X * view.turn;
        let wanted = if keys == DVec2::ZERO && !is_fight { self.aim.angles } else { wanted };
        let off = self.aim.follow(wanted, is_fight, step, &mut self.random);
        let [yaw, pitch] = self.aim.angles.into();
        let body = CharacterInput::new().with_stick(keys.x, keys.y).with_aim(yaw, pitch);
        FighterInput {
            body: body.with_jump(jumps).with_crouch(self.is_crouching),
            trigger: self.weapon.filter(|_| off * distance < 0.9),
        }
    }

    fn choose(&mut self, client: &Client, now: Time, map: &Map, me: NetId, feet: DVec3) -> Goal {
        let is_astray = feet.xz().abs().max_element() > map.play_area() + 5.0;
        let choice = match self.random.u8(..20) {
            _ if is_astray => None,
            _ if ammunition(client, me, WeaponKind::Rifle) == 0 => {
                pickup(client, feet, PickupKind::Bullets)
            }
            0..8 => enemy(client, now, map, me, feet),
            8..12 => pickup(client, feet, PickupKind::Launcher),
            12 => pickup(client, feet, PickupKind::Health),
            13..16 => Some(Goal::Ride(Map::platform(map.cell_of(feet)))),
            16 => Some(Goal::Reach(map.doorways[map.cell_of(feet)])),
            17 => Some(Goal::Rest),
            _ => None,
        };
        choice.unwrap_or_else(|| Goal::Reach(map.free_spot(map.play_area(), &mut self.random)))
    }
}

/// The nearest other player in plain view.
fn enemy(client: &Client, now: Time, map: &Map, me: NetId, feet: DVec3) -> Option<Goal> {
    let others = client.actors::<Player>().filter(|player| player.id() != me);
    let seen = others.filter_map(|player| {
        let mut proxy = Proxy::new(client.subobject(player).ok()?);
        let position = drawn(&mut proxy, client, now, map)?;
        let distance = position.distance(feet);
        (distance < FIGHT_RANGE && can_see(map, feet, position)).then_some((distance, proxy))
    });
    seen.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, proxy)| Goal::Fight(Box::new(proxy)))
}

/// The nearest pickup of this kind that has not been taken.
fn pickup(client: &Client, feet: DVec3, kind: PickupKind) -> Option<Goal> {
    let pickups = client.actors::<Pickup>().filter_map(|pickup| client.get(pickup).ok());
    let spots =
        pickups.filter(|it| it.kind == kind && !it.is_taken).map(|it| DVec3::from(it.position));
    spots.min_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet))).map(Goal::Reach)
}

/// Where the client draws another player, if it still has them.
fn drawn(player: &mut Proxy<PlayerPose>, client: &Client, now: Time, map: &Map) -> Option<DVec3> {
    player.update(now, client, &map.scene).ok()?.map(|shown| shown.drawn.position().into())
}

fn can_see(map: &Map, feet: DVec3, other_feet: DVec3) -> bool {
    map.unblocked_fraction(feet + CHEST * DVec3::Y, other_feet - feet, Among::Fixed) == 1.0
}

/// The rounds in one of the bot's own weapons. Only a weapon's owner is sent this count.
fn ammunition(client: &Client, me: NetId, kind: WeaponKind) -> u8 {
    let inventory = client.subobject::<Inventory>(me).and_then(|inventory| client.get(inventory));
    let weapon = inventory.ok().and_then(|inventory| client.get(inventory.slot(kind)?).ok());
    weapon.map_or(0, |weapon| weapon.ammunition)
}
