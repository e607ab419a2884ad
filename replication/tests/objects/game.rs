//! The types that most scenarios share.

use tickwire_replication::*;

const LARGE: usize = 20 << 20;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Ship {
    #[wire(position, step = 1)]
    pub position: [f32; 2],
    pub health: u32,
    pub name: String,
    pub target: Option<NetId>,
}

pub fn ship(health: u32) -> Ship {
    Ship { health, ..Ship::default() }
}

pub fn ship_at(x: f32) -> Ship {
    Ship { position: [x, 0.0], ..Ship::default() }
}

/// Comes with a turret, which comes with a barrel. It has no position of its own.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Tank {
    pub fuel: u32,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Turret {
    pub ammo: u32,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Barrel {
    pub heat: u32,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Shield {
    pub charge: u32,
    pub feeds: Option<NetId>,
}

pub fn shield(charge: u32) -> Shield {
    Shield { charge, feeds: None }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Transform {
    #[wire(position, step = 1)]
    pub position: [f32; 2],
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Marker {}

#[derive(Replicate, Clone, Default, PartialEq)]
pub struct Canvas {
    pub strokes: u32,
    #[wire(max_len = 20_000_000)]
    pub pixels: Vec<u8>,
}

pub fn canvas(pixels: Vec<u8>) -> Canvas {
    Canvas { strokes: 0, pixels }
}

/// Reliable, on the default stream.
#[derive(Wire, Debug, PartialEq)]
pub struct Shot(pub u32);

/// Reliable, on the default stream.
#[derive(Wire, Debug, PartialEq)]
pub struct Chat(#[wire(max_len = 100_000)] pub String);

/// Unreliable, on the default stream.
#[derive(Wire, Debug, PartialEq)]
pub struct Spark(pub u32);

/// Unreliable, and of any size.
#[derive(Wire, Debug, PartialEq)]
pub struct Voice(pub Vec<u8>);

/// Reliable, on a stream of its own.
#[derive(Wire, PartialEq)]
pub struct Download(#[wire(max_len = 20_000_000)] pub Vec<u8>);

/// To the server only, ten a second.
#[derive(Wire, Debug, PartialEq)]
pub struct Vote(#[wire(range = 0..=100)] pub u8);

/// To clients only, and echoed on the server.
#[derive(Wire, Debug, PartialEq)]
pub struct Fanfare;

pub fn protocol() -> ProtocolBuilder {
    Protocol::builder()
        .actor::<Ship>()
        .actor::<Shield>()
        .actor::<Transform>()
        .actor::<Marker>()
        .actor::<Canvas>()
        .subobject::<Tank, Turret>()
        .subobject::<Turret, Barrel>()
        .stream(StreamConfig::new("files"))
        .stream(StreamConfig::new("votes").rate_limit(10))
        .rpc::<Shot>(Direction::Both)
        .rpc::<Chat>(Direction::Both)
        .rpc_with::<Spark>(RpcConfig::new().direction(Direction::Both).unreliable())
        .rpc_with::<Voice>(RpcConfig::new().direction(Direction::Both).unreliable())
        .rpc_with::<Download>(
            RpcConfig::new().direction(Direction::Both).stream("files").max_size(LARGE),
        )
        .rpc_with::<Vote>(RpcConfig::new().stream("votes").direction(Direction::ToServer))
        .rpc_with::<Fanfare>(RpcConfig::new().direction(Direction::ToClients).echo())
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
