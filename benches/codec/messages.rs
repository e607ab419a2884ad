//! The messages, and each one's twin of quantised integers for the peers.

use bitcode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tickwire_codec::{AngleQuantiser, QuantiserError, RotationQuantiser, ScalarQuantiser, Wire};

const fn valid<Q: Copy>(quantiser: Result<Q, QuantiserError>) -> Q {
    match quantiser {
        Ok(quantiser) => quantiser,
        Err(_) => panic!("the quantiser is valid"),
    }
}

const STICK: ScalarQuantiser = valid(ScalarQuantiser::with_bits(-1.0, 1.0, 8));
const LOOK: AngleQuantiser = valid(AngleQuantiser::radians(12));
const PLACE: ScalarQuantiser = valid(ScalarQuantiser::with_range(-1000.0, 1000.0, 0.01));
const SPEED: ScalarQuantiser = valid(ScalarQuantiser::with_range(-40.0, 40.0, 0.01));
const TURN: RotationQuantiser = valid(RotationQuantiser::new(10));

/// A message that the peers can also send as the codes of the same quantisers.
pub trait Quantise {
    type Codes;

    fn quantise(&self) -> Self::Codes;
    fn dequantise(codes: &Self::Codes) -> Self;
}

macro_rules! scalars {
    ($quantiser:ident, $values:expr => $code:ty) => {
        $values.map(|value| $quantiser.quantise(value.into()) as $code)
    };
    ($quantiser:ident, $codes:expr) => {
        $codes.map(|code| $quantiser.dequantise(code.into()) as f32)
    };
}

#[derive(Clone, Debug, PartialEq, Wire, Encode, Decode, Serialize, Deserialize)]
pub struct Input {
    tick: u16,
    #[wire(range = -1..=1, bits = 8)]
    stick: [f32; 2],
    #[wire(angle, bits = 12)]
    look: [f32; 2],
    jump: bool,
    crouch: bool,
    fire: bool,
    #[wire(range = 0..=9)]
    weapon: u8,
}

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct InputCodes(u16, [i8; 2], [u16; 2], bool, bool, bool, u8);

impl Quantise for Input {
    type Codes = InputCodes;

    #[inline]
    fn quantise(&self) -> InputCodes {
        let (stick, look) = (scalars!(STICK, self.stick => i8), scalars!(LOOK, self.look => u16));
        InputCodes(self.tick, stick, look, self.jump, self.crouch, self.fire, self.weapon)
    }

    #[inline]
    fn dequantise(&InputCodes(tick, stick, look, jump, crouch, fire, weapon): &InputCodes) -> Self {
        Self {
            tick,
            stick: scalars!(STICK, stick),
            look: scalars!(LOOK, look),
            jump,
            crouch,
            fire,
            weapon,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Wire, Encode, Decode, Serialize, Deserialize)]
pub struct Body {
    #[wire(range = -1000..=1000, step = 0.01)]
    position: [f32; 3],
    #[wire(rotation, bits = 10)]
    rotation: [f32; 4],
    #[wire(range = -40..=40, step = 0.01)]
    velocity: [f32; 3],
    #[wire(range = -40..=40, step = 0.01)]
    spin: [f32; 3],
}

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct BodyCodes([i32; 3], u8, [i16; 3], [i16; 3], [i16; 3]);

impl Quantise for Body {
    type Codes = BodyCodes;

    #[inline]
    fn quantise(&self) -> BodyCodes {
        let (index, rotation) = TURN.quantise(self.rotation.map(f64::from));
        let (velocity, spin) =
            (scalars!(SPEED, self.velocity => i16), scalars!(SPEED, self.spin => i16));
        BodyCodes(
            scalars!(PLACE, self.position => i32),
            index as u8,
            rotation.map(|code| code as i16),
            velocity,
            spin,
        )
    }

    #[inline]
    fn dequantise(&BodyCodes(position, index, rotation, velocity, spin): &BodyCodes) -> Self {
        Self {
            position: scalars!(PLACE, position),
            rotation: TURN
                .dequantise(index.into(), rotation.map(i64::from))
                .map(|part| part as f32),
            velocity: scalars!(SPEED, velocity),
            spin: scalars!(SPEED, spin),
        }
    }
}

impl Quantise for Vec<Body> {
    type Codes = Vec<BodyCodes>;

    fn quantise(&self) -> Vec<BodyCodes> {
        self.iter().map(Body::quantise).collect()
    }

    fn dequantise(codes: &Vec<BodyCodes>) -> Self {
        codes.iter().map(Body::dequantise).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Wire, Encode, Decode, Serialize, Deserialize)]
pub enum Stance {
    Standing,
    Crouching,
    Airborne,
}

#[derive(Clone, Debug, PartialEq, Wire, Encode, Decode, Serialize, Deserialize)]
pub struct State {
    id: u16,
    #[wire(range = -1000..=1000, step = 0.01)]
    position: [f32; 3],
    #[wire(range = -40..=40, step = 0.01)]
    velocity: [f32; 3],
    #[wire(angle, bits = 12)]
    look: [f32; 2],
    #[wire(range = 0..=100)]
    health: u8,
    #[wire(range = 0..=999)]
    ammo: u16,
    stance: Stance,
    target: Option<u16>,
}

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct StateCodes(u16, [i32; 3], [i16; 3], [u16; 2], u8, u16, Stance, Option<u16>);

impl Quantise for State {
    type Codes = StateCodes;

    #[inline]
    fn quantise(&self) -> StateCodes {
        let (position, velocity) =
            (scalars!(PLACE, self.position => i32), scalars!(SPEED, self.velocity => i16));
        StateCodes(
            self.id,
            position,
            velocity,
            scalars!(LOOK, self.look => u16),
            self.health,
            self.ammo,
            self.stance,
            self.target,
        )
    }

    #[inline]
    fn dequantise(codes: &StateCodes) -> Self {
        let &StateCodes(id, position, velocity, look, health, ammo, stance, target) = codes;
        let (position, velocity) = (scalars!(PLACE, position), scalars!(SPEED, velocity));
        Self { id, position, velocity, look: scalars!(LOOK, look), health, ammo, stance, target }
    }
}

/// It has no floats, so it has no twin.
#[derive(Clone, Debug, PartialEq, Wire, Encode, Decode, Serialize, Deserialize)]
pub struct Chat {
    sender: u16,
    team_only: bool,
    #[wire(max_len = 256)]
    text: String,
}

fn within<const N: usize>(random: &mut Rng, size: f32) -> [f32; N] {
    [0; N].map(|_| (random.f32() * 2.0 - 1.0) * size)
}

pub fn input(random: &mut Rng) -> Input {
    let [jump, crouch, fire] = [0; 3].map(|_| random.bool());
    Input {
        tick: random.u16(..),
        stick: within(random, 1.0),
        look: within(random, 3.1),
        jump,
        crouch,
        fire,
        weapon: random.u8(..10),
    }
}

pub fn state(random: &mut Rng) -> State {
    State {
        id: random.u16(..1000),
        position: within(random, 500.0),
        velocity: within(random, 10.0),
        look: within(random, 3.1),
        health: random.u8(..=100),
        ammo: random.u16(..200),
        stance: [Stance::Standing, Stance::Crouching, Stance::Airborne][random.usize(..3)],
        target: random.bool().then(|| random.u16(..1000)),
    }
}

pub fn chat(random: &mut Rng) -> Chat {
    let text = (0..random.usize(2..80)).map(|_| random.lowercase()).collect();
    Chat { sender: random.u16(..1000), team_only: random.bool(), text }
}

pub fn bodies(random: &mut Rng) -> Vec<Body> {
    let body = |_| {
        let turn: [f32; 4] = within(random, 1.0);
        let length = turn.iter().map(|part| part * part).sum::<f32>().sqrt();
        Body {
            position: within(random, 500.0),
            rotation: turn.map(|part| part / length),
            velocity: within(random, 20.0),
            spin: within(random, 10.0),
        }
    };
    (0..1000).map(body).collect()
}
