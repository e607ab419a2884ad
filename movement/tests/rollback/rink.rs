//! Discs that slide on a floor and bounce off each other. A player steers one, and fires darts from it.

use tickwire_movement::{rollback::*, *};
use tickwire_replication::*;

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Disc,
    /// It touches nothing, and has so many ticks left. One that `splits` spawns another as it ends.
    Dart { ticks_left: u8, splits: bool },
    /// Its position is relative to this disc.
    Rider(NetId),
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Disc {
    #[wire(position, step = 0.001, rate = velocity)]
    pub position: [f64; 2],
    #[wire(step = 0.001)]
    pub velocity: [f64; 2],
    pub kind: Kind,
    /// Seat one turns it.
    #[wire(angle, bits = 12)]
    pub turret: f64,
    #[wire(varint)]
    pub shots: u32,
    /// A disc that is jammed does not fire.
    pub is_jammed: bool,
}

impl Disc {
    pub fn at(x: f64, y: f64) -> Self {
        Self { position: [x, y], ..Self::default() }
    }
}

impl Placed for Disc {
    fn placement(&self) -> Placement {
        let pose = Pose::at([self.position[0], self.position[1], 0.0])
            .turned([0.0, 0.0, 1.0], self.turret);
        let base = if let Kind::Rider(disc) = self.kind { Base::Actor(disc) } else { Base::World };
        Placement::on(base, Pose::IDENTITY, pose).moving(self.velocity)
    }
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    #[wire(range = -1..=1, step = 0.125)]
    pub stick: [f64; 2],
    /// A press: the life of a dart in ticks, or zero.
    pub fire: u8,
    /// A press, which takes the disc to the origin.
    pub recall: bool,
}

impl Controls {
    pub fn toward(x: f64, y: f64) -> Self {
        Self { stick: [x, y], ..Self::default() }
    }
}

#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    Fired,
    Bumped,
}

pub const TOP_SPEED: f64 = 10.0;
pub const DART_SPEED: f64 = 20.0;

/// A dart with this life splits.
pub const SPLITTING: u8 = 3;

pub struct Rink;

impl SharedSimulation for Rink {
    type State = Disc;
    type Input = Controls;
    type Event = Happening;
    type World<'a> = ();

    fn step(&self, bodies: &mut [Body<Self>], context: &Context<()>) {
        let seconds = context.duration.as_secs_f64();
        bodies.iter_mut().for_each(|body| move_alone(body, seconds));
        for second in 1..bodies.len() {
            let (before, [other, ..]) = bodies.split_at_mut(second) else { continue };
            before.iter_mut().for_each(|one| collide(one, other));
        }
    }

    fn held(&self, input: &Controls) -> Controls {
        Controls { stick: input.stick, ..Controls::default() }
    }
}

fn move_alone(body: &mut Body<Rink>, seconds: f64) {
    let (input, turn) = (body.input, body.seat(1).map_or(0.0, |gunner| gunner.stick[0]));
    let disc = &mut body.state;
    let dart = |position, ticks_left| {
        let kind = Kind::Dart { ticks_left, splits: ticks_left == SPLITTING };
        Disc { position, velocity: [0.0, DART_SPEED], kind, ..Disc::default() }
    };
    disc.turret += turn * seconds;
    if disc.kind == Kind::Disc {
        disc.velocity = [0, 1].map(|axis| {
            let change = (TOP_SPEED * input.stick[axis] - disc.velocity[axis])
                .clamp(-20.0 * seconds, 20.0 * seconds);
            disc.velocity[axis] + change
        });
    }
    disc.position = [0, 1].map(|axis| disc.position[axis] + disc.velocity[axis] * seconds);
    let position = disc.position;
    match &mut disc.kind {
        Kind::Dart { ticks_left: 0, splits } => {
            let splits = *splits;
            splits.then(|| body.spawn(dart(position, 5)));
            body.despawn();
        }
        Kind::Dart { ticks_left, .. } => *ticks_left -= 1,
        _ if input.recall => {
            disc.position = [0.0; 2];
            body.teleport();
        }
        _ if input.fire > 0 && !disc.is_jammed => {
            disc.shots += 1;
            body.events.push(Happening::Fired);
            body.spawn(dart(position, input.fire));
        }
        _ => {}
    }
}

/// Discs are one wide.
fn collide(one: &mut Body<Rink>, other: &mut Body<Rink>) {
    let (a, b) = (&mut one.state, &mut other.state);
    let between = [0, 1].map(|axis| b.position[axis] - a.position[axis]);
    let distance = (between[0] * between[0] + between[1] * between[1]).sqrt();
    if a.kind != Kind::Disc || b.kind != Kind::Disc || !(0.001..1.0).contains(&distance) {
        return;
    }
    let closing = (0..2)
        .map(|axis| (a.velocity[axis] - b.velocity[axis]) * between[axis] / distance)
        .sum::<f64>();
    for (axis, normal) in between.map(|it| it / distance).into_iter().enumerate() {
        for (disc, side) in [(&mut *a, -normal), (&mut *b, normal)] {
            disc.position[axis] += side * (1.0 - distance) / 2.0;
            disc.velocity[axis] += side * closing.max(0.0) * 0.8;
        }
    }
    one.events.extend((closing > 2.0).then_some(Happening::Bumped));
}
