//! A seeded match with some of everything, recorded on the server and on one client.

use std::{collections::BTreeMap, io::Cursor, sync::LazyLock, time::Duration};

use fastrand::Rng;
use tickwire_replication::{capture::*, harness::*, *};

/// Every number is a multiple of its step, so that what is played back equals it.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Ship {
    #[wire(position, step = 0.25, rate = velocity)]
    pub position: [f32; 2],
    #[wire(step = 0.25)]
    pub velocity: [f32; 2],
    #[wire(to = owner)]
    pub ammo: u16,
    #[wire(to = replay)]
    pub plan: u8,
    #[wire(to = initial)]
    pub name: String,
    pub target: Option<NetId>,
    pub picture: Vec<u8>,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Turret {
    pub heat: u8,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Cargo {
    pub goods: Vec<u16>,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Door {
    pub open: bool,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Ball {
    #[wire(position, step = 0.001)]
    pub position: [f32; 2],
}

/// An RPC that only clients send. It sorts first, so a capture numbers the others differently.
#[derive(Wire, Debug, PartialEq)]
pub struct Ask;

#[derive(Wire, Debug, PartialEq)]
pub struct Chat(pub u32);

pub static PROTOCOL: LazyLock<Protocol> = LazyLock::new(|| {
    let types = Protocol::builder()
        .subobject::<Ship, Turret>()
        .actor::<Cargo>()
        .actor::<Door>()
        .actor::<Ball>();
    types
        .rpc_with::<Ask>(RpcConfig::new().direction(Direction::ToServer))
        .rpc::<Chat>(Direction::Both)
        .build()
        .unwrap()
});

pub type Player = Playback<Cursor<Vec<u8>>>;

pub fn open_with(file: &[u8], config: PlaybackConfig) -> Result<Player, CaptureError> {
    Playback::open(Cursor::new(file.to_vec()), config)
}

pub fn open(file: &[u8]) -> Player {
    open_with(file, PlaybackConfig::new().protocol(&PROTOCOL)).unwrap()
}

pub fn events(client: &mut Client) -> Vec<ClientEvent> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn short_chunks() -> RecorderConfig {
    RecorderConfig::new()
        .chunk_interval(Duration::from_millis(300))
        .key_frame_interval(Duration::from_millis(700))
}

/// A server alone, recorded while `play` changes it before each tick.
pub fn record(
    ticks: u64,
    config: RecorderConfig,
    mut play: impl FnMut(&mut Server, u64),
) -> (Vec<u8>, Tick) {
    let mut server = Server::new(&PROTOCOL);
    let (first, mut recorder) = (server.next_tick(), server.record(Vec::new(), config).unwrap());
    for tick in 0..ticks {
        play(&mut server, tick);
        server.tick(PROTOCOL.duration_of(tick).into()).unwrap();
        recorder.write().unwrap();
    }
    (recorder.finish().unwrap(), first)
}

/// Each object's state as text.
pub type World = BTreeMap<NetId, String>;

pub fn world(client: &Client) -> World {
    let describe = |id: NetId| {
        let standing = (client.parent(id).unwrap(), client.role(id).unwrap(), client.owns(id));
        (id, format!("{} {standing:?}", words(&client.get::<Record>(id).unwrap())))
    };
    client.ids().map(describe).collect()
}

pub fn picture(client: &Client) -> World {
    let drawn = client.drawn::<Record>(Time::ZERO);
    drawn.map(|actor| (actor.id(), words(&client.sample(actor, Time::ZERO).unwrap()))).collect()
}

pub fn words(record: &Record) -> String {
    let fields = record.schema().fields().iter();
    let parts = fields.flat_map(|field| record.parts(field.name()).unwrap());
    let checksums: Vec<_> = parts
        .map(|part| {
            part.iter()
                .flatten()
                .fold(part.len() as u32, |sum, &byte| sum.wrapping_mul(31) ^ u32::from(byte))
        })
        .collect();
    format!("{} {:?} {checksums:?}", record.schema().name(), record.values())
}

/// An event, with the state that it is about.
pub fn story(client: &Client, event: &ClientEvent) -> String {
    match *event {
        ClientEvent::Changed { id, tick, .. } | ClientEvent::Spawned { id, tick, .. } => {
            format!("{event:?} {:?}", client.get_at::<Record>(id, tick).ok().as_ref().map(words))
        }
        ClientEvent::Rpc { ref rpc, .. } => format!("{event:?} {:?}", rpc.read::<Chat>()),
        _ => format!("{event:?}"),
    }
}

pub struct Match {
    pub spectators: Vec<u8>,
    pub players: Vec<u8>,
    pub player: ClientId,
    /// The ships that were not hidden, on the server, after each tick.
    pub ships: BTreeMap<Tick, BTreeMap<NetId, Ship>>,
    /// The player's events, and its world at the end.
    pub received: Vec<String>,
    pub last_world: World,
}

pub static MATCH: LazyLock<Match> = LazyLock::new(|| play(1, 240));

pub fn play(seed: u64, ticks: u64) -> Match {
    let server =
        Server::with_config(&PROTOCOL, ServerConfig::new().linger(Duration::from_millis(200)));
    let (mut harness, mut random) = (Harness::new(server, seed), Rng::with_seed(seed));
    let link = Conditions::new()
        .round_trip(Duration::from_millis(90))
        .jitter(Duration::from_millis(30))
        .loss(0.1);
    let client = Client::new(harness.now(), &PROTOCOL, ClientConfig::new()).unwrap();
    let peer = harness.connect(client, ConnectionConfig::new().budget(160), link).unwrap();
    let mut players = harness.client_mut(peer).record(Vec::new(), short_chunks()).unwrap();
    let mut spectators = harness.server_mut().record(Vec::new(), short_chunks()).unwrap();

    let mut level = Level::new(&PROTOCOL, LevelId::new(3));
    let doors: Vec<_> = (0..4).map(|_| level.place(Door::default()).unwrap()).collect();
    harness.server_mut().load_level(&level).unwrap();
    let mut script = Script { ships: BTreeMap::new(), cargo: Vec::new(), doors, player: None };
    let (mut ships, mut received) = (BTreeMap::new(), Vec::new());
    for turn in 0..ticks {
        let server = harness.server_mut();
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client).unwrap();
                server.set_viewers(client, &[Viewer::at([0.0, 0.0])]).unwrap();
                script.player = Some(client);
            }
        }
        script.play(server, &mut random);
        if turn == ticks * 4 / 5 {
            server.unload_level(level.id()).unwrap();
            script.doors.clear();
        }
        let shown = script.ships.iter().filter(|&(_, &hidden)| !hidden);
        let shown = shown.map(|(&id, _)| (id, server.get::<Ship>(id).unwrap().clone())).collect();
        ships.insert(harness.tick(), shown);

        let client = harness.client_mut(peer);
        if turn == 30 {
            client.load_level(&level).unwrap();
        }
        received.extend(events(client).iter().map(|event| story(client, event)));
        players.write().unwrap();
        spectators.write().unwrap();
    }
    let (spectators, players) = (spectators.finish().unwrap(), players.finish().unwrap());
    Match {
        spectators,
        players,
        player: script.player.unwrap(),
        ships,
        received,
        last_world: world(harness.client(peer)),
    }
}

struct Script {
    /// Each ship, with whether it is hidden.
    ships: BTreeMap<NetId, bool>,
    cargo: Vec<Actor<Cargo>>,
    doors: Vec<Actor<Door>>,
    player: Option<ClientId>,
}

impl Script {
    fn play(&mut self, server: &mut Server, random: &mut Rng) {
        if self.ships.len() < 8 && random.u8(..3) == 0 {
            let ship = Ship { name: format!("ship {}", random.u8(..)), ammo: 9, ..Ship::default() };
            let keeps = random.bool();
            let ship =
                server.spawn_with(ship, |ship| ship.cull_distance(30.0).keep_out_of_range(keeps));
            self.ships.insert(ship.unwrap().id(), false);
        }
        let ids: Vec<_> = self.ships.keys().copied().collect();
        for &id in &ids {
            let ship = server.get_mut::<Ship>(id).unwrap();
            if random.u8(..20) == 0 {
                ship.velocity =
                    [0, 1].map(|_| f32::from(random.i8(-2..=2) * i8::from(random.bool())) * 7.5);
            }
            ship.position = [0, 1].map(|axis| ship.position[axis] + ship.velocity[axis] / 30.0);
        }
        self.cargo.retain(|&cargo| server.contains(cargo));
        if let Some(&id) = random.choice(&ids) {
            self.meddle(server, id, random.choice(ids.iter().copied()), random).unwrap();
        }
    }

    fn meddle(
        &mut self,
        server: &mut Server,
        id: NetId,
        other: Option<NetId>,
        random: &mut Rng,
    ) -> Result<(), Error> {
        match (random.u8(..16), random.choice(self.cargo.iter().copied())) {
            (0, _) => {
                server.multicast(id, &Chat(random.u32(..)))?;
                server.despawn(id)?;
                self.ships.remove(&id);
            }
            (1, _) => server.broadcast(&Chat(random.u32(..)))?,
            (2, _) => {
                let hidden = random.u8(..3) == 0;
                server.configure(id, |ship| ship.hidden(hidden))?;
                self.ships.insert(id, hidden);
            }
            (3, _) => self.cargo.push(server.add_subobject(id, Cargo { goods: vec![1, 2, 3] })?),
            (4, Some(cargo)) => server.despawn(cargo)?,
            (5, Some(cargo)) => server.get_mut(cargo)?.goods.insert(1, random.u16(..)),
            (6, _) => server.get_mut::<Ship>(id)?.target = other,
            (7 | 8, _) => {
                server.get_mut::<Ship>(id)?.position = [f32::from(random.i8(-60..60)), 0.0];
                server.teleport(id)?;
            }
            (9, _) => {
                let owner =
                    self.player.filter(|_| random.bool()).map_or(Owner::Server, Owner::Client);
                server.configure(id, |ship| ship.owner(owner).autonomous(random.bool()))?;
            }
            (10, _) => {
                let picture = &mut server.get_mut::<Ship>(id)?.picture;
                picture.resize(1100, 7);
                picture[random.usize(..1100)] = random.u8(..);
            }
            (11, _) => server.get_mut(server.subobject::<Turret>(id)?)?.heat = random.u8(..),
            (12, _) => server.get_mut::<Ship>(id)?.plan = random.u8(..),
            _ => {
                if let Some(&door) = random.choice(&self.doors) {
                    server.get_mut(door)?.open ^= true;
                }
            }
        }
        Ok(())
    }
}
