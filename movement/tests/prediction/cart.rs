//! A toy simulation: a cart on a track, which can hop and toot.

use tickwire_movement::*;
use tickwire_replication::{harness::Conditions, *};

use crate::rig::{Rig, TestSimulation};

pub const TOP_SPEED: f64 = 6.0;

pub struct Cart {
    /// The most throttle that an input may have.
    pub limit: f64,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct CartState {
    #[wire(step = 0.0001)]
    pub position: [f64; 2],
    #[wire(step = 0.0001)]
    pub velocity: [f64; 2],
    #[wire(range = 0..=100)]
    pub boost: u8,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    #[wire(range = -8..=8, step = 0.01)]
    pub throttle: f64,
    pub hop: bool,
    pub toot: bool,
}

#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub enum CartEvent {
    Toot,
    /// A toot, which the track has thrown back this many times.
    Echo(u8),
    /// It has passed the track's bell, going forward.
    Ding,
}

#[derive(Clone)]
pub struct Track {
    pub wall: f64,
    pub bell: f64,
    pub floor: f64,
    /// Added to each move's distance, as by a platform whose floats differ.
    pub creep: f64,
    pub echoes: u8,
    /// How many events one toot makes.
    pub horns: usize,
}

pub const OPEN: Track = Track { wall: 1e9, bell: 1e9, floor: 0.0, creep: 0.0, echoes: 0, horns: 1 };
pub const FORWARD: Controls = Controls { throttle: 1.0, hop: false, toot: false };

impl Simulation for Cart {
    type State = CartState;
    type Input = Controls;
    type Event = CartEvent;
    type World<'a> = Track;

    fn step(
        &self,
        cart: &mut CartState,
        input: &Controls,
        context: &Context<Track>,
        events: &mut Vec<CartEvent>,
    ) {
        let (track, seconds) = (context.world, context.duration.as_secs_f64());
        let ([x, y], [speed, rise]) = (cart.position, &mut cart.velocity);
        let wanted = input.throttle * (TOP_SPEED + f64::from(cart.boost));
        *speed += (wanted - *speed).clamp(-20.0 * seconds, 20.0 * seconds);
        *rise = if y > track.floor { *rise - 10.0 * seconds } else { 5.0 * f64::from(input.hop) };
        cart.position = [
            (x + *speed * seconds + track.creep).min(track.wall),
            (y + *rise * seconds).max(track.floor),
        ];
        let toot = if track.echoes == 0 { CartEvent::Toot } else { CartEvent::Echo(track.echoes) };
        events.extend(std::iter::repeat_n(toot, if input.toot { track.horns } else { 0 }));
        events
            .extend((x < track.bell && cart.position[0] >= track.bell).then_some(CartEvent::Ding));
    }

    fn bound(&self, input: &mut Controls) {
        input.throttle = input.throttle.clamp(-self.limit, self.limit);
    }

    fn pose(&self, cart: &CartState, _: &Track, _: Tick) -> Option<Pose> {
        Some(Pose::at([cart.position[0], cart.position[1], 0.0]))
    }
}

impl TestSimulation for Cart {
    type OwnedWorld = Track;

    fn world(track: &Track) -> &Track {
        track
    }

    fn publish(&self, move_server: &MoveServer<Self>, server: &mut Server, track: &Track) {
        let write = |cart: &CartState, placement: &mut Placement| {
            let pose = self.pose(cart, track, Tick::default()).unwrap();
            *placement = Placement::at(pose).moving(cart.velocity);
        };
        move_server.publish(server, write).unwrap();
    }
}

pub fn honest() -> Movement<Cart> {
    Movement::new(Cart { limit: 1.0 })
}

pub fn rig(movement: Movement<Cart>, link: Conditions) -> Rig<Cart> {
    Rig::new(movement, OPEN, CartState::default(), link)
}

/// Another input in every move, and a hop now and then.
pub fn weave(rig: &mut Rig<Cart>, ticks: u64) {
    for tick in 0..ticks {
        rig.tick(&Controls {
            throttle: (tick as f64 / 20.0).sin(),
            hop: tick % 90 == 0,
            toot: false,
        });
    }
}

impl AsRef<Self> for Track {
    fn as_ref(&self) -> &Self {
        self
    }
}
