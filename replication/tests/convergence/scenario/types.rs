//! The game's types. Every value is one that quantising leaves as it is, and every value but an aim is one
//! that the coarsest detail level does.

use tickwire_replication::*;

/// Counts every change in the whole game, so that a value tells when it was made.
pub type Version = u32;

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Idle,
    Chasing(NetId),
    Saying(String),
}

/// Each field that not everyone gets holds the version too.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Unit {
    pub version: Version,
    #[wire(position, step = 0.0078125, rate = velocity, tolerance = 3)]
    pub position: [f32; 2],
    #[wire(step = 0.00390625)]
    pub velocity: [f32; 2],
    #[wire(degrees, bits = 3)]
    pub heading: f32,
    #[wire(degrees, bits = 12)]
    pub aim: f32,
    pub badge: u8,
    pub mode: Mode,
    #[wire(max_len = 5000)]
    pub cargo: Vec<u32>,
    #[wire(to = team)]
    pub secret: Version,
    #[wire(to = others & no_replay)]
    pub disguise: Version,
    #[wire(to = simulated_or_physics)]
    pub pose: Version,
    #[wire(to = initial)]
    pub origin: Version,
    #[wire(on_request, to = team)]
    pub diary: Version,
}

/// A static subobject of every unit, and a dynamic one of anything.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Gear {
    pub version: Version,
    pub wear: f32,
}

/// What a client may write, as an actor or as a subobject. Each value names its author.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Ball {
    pub version: Version,
    /// A client's id, or zero for the server.
    pub author: u64,
    #[wire(position, step = 0.0078125, rate = velocity, tolerance = 2)]
    pub position: [f32; 2],
    #[wire(step = 0.00390625)]
    pub velocity: [f32; 2],
    #[wire(degrees, bits = 12)]
    pub aim: f32,
    pub graffiti: String,
    /// The version at which the server last wrote it. Its writer is not sent this, and cannot change it.
    #[wire(to = others)]
    pub inspected: Version,
}

const AIM_STEP: f32 = 360.0 / 4096.0;

/// The aim of a value with this version.
pub fn aim_of(version: Version) -> f32 {
    (version * 37 % 2000) as f32 * AIM_STEP
}

/// Whether a client's aim is off by at most so many steps.
pub fn is_aim_within(steps: f32, seen: f32, truth: f32) -> bool {
    (seen - truth).abs() <= steps * AIM_STEP
}

#[derive(Wire)]
pub struct Shout {
    pub serial: u32,
    pub padding: Vec<u8>,
}

/// The same, on a stream of its own.
#[derive(Wire)]
pub struct Letter(pub Shout);

#[derive(Wire)]
pub struct Spark(pub u32);

pub fn protocol() -> Protocol {
    Protocol::builder()
        .subobject::<Unit, Gear>()
        .actor::<Ball>()
        .stream(StreamConfig::new("post").share(3))
        .rpc::<Shout>(Direction::Both)
        .rpc_with::<Letter>(RpcConfig::new().direction(Direction::Both).stream("post"))
        .rpc_with::<Spark>(RpcConfig::new().direction(Direction::Both).unreliable())
        .build()
        .unwrap()
}
