//! A temporary folder with `match.twc` in it, and the program run there.

use std::{fs, path::PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;
use tickwire::{Direction, capture::RecorderConfig, prelude::*};

#[derive(Replicate, Clone, Default)]
pub struct Ship {
    #[wire(position, step = 0.1, rate = velocity)]
    pub position: [f32; 3],
    #[wire(step = 0.1)]
    pub velocity: [f32; 3],
    #[wire(angle, bits = 8)]
    pub yaw: f32,
    #[wire(range = 0..=100)]
    pub health: u8,
    #[wire(to = owner)]
    pub ammo: u8,
    pub name: String,
    pub target: Option<NetId>,
    pub cargo: Vec<u16>,
}

#[derive(Replicate, Clone, Default)]
pub struct Buoy {
    #[wire(position)]
    pub place: [f32; 2],
    #[wire(rotation, bits = 10)]
    pub tilt: [f32; 4],
    /// A name that a trace gives another meaning.
    pub id: f32,
}

#[derive(Replicate, Clone, Default)]
pub struct Score {
    pub points: u32,
}

#[derive(Wire)]
pub struct Horn(pub u8);

pub const TICKS: u64 = 150;
pub const SHIP: NetId = NetId::dynamic(1);
pub const BUOY: NetId = NetId::dynamic(2);

pub struct Fixture(TempDir);

impl Fixture {
    pub fn record(protocol: &Protocol, ticks: u64, mut play: impl FnMut(&mut Server, u64)) -> Self {
        let (fixture, mut server) = (Self(TempDir::new().unwrap()), Server::new(protocol));
        let file = fs::File::create(fixture.path("match.twc")).unwrap();
        let recorder =
            server.record(file, RecorderConfig::new().note("map", "harbour\x1b[2J")).unwrap();
        for _ in 0..ticks {
            let tick = server.next_tick().get();
            play(&mut server, tick);
            server.tick(Time::ZERO).unwrap();
        }
        recorder.finish().unwrap();
        fixture
    }

    /// A ship sails along x and z from the first tick. A buoy is hidden from tick 40 to 59, and sinks at 100.
    pub fn new() -> Self {
        let protocol = Protocol::builder()
            .actor::<Ship>()
            .actor::<Buoy>()
            .actor::<Score>()
            .rpc::<Horn>(Direction::ToClients);
        Self::record(&protocol.build().unwrap(), TICKS, |server, tick| {
            if !server.contains(SHIP) {
                let (name, cargo, yaw) =
                    ("Ada \"B\"".into(), vec![1, 2], std::f32::consts::FRAC_PI_2);
                let ship = Ship {
                    name,
                    cargo,
                    yaw,
                    health: 90,
                    ammo: 5,
                    target: Some(BUOY),
                    velocity: [3.0, 0.0, 30.0],
                    ..Ship::default()
                };
                server.spawn(ship).unwrap();
                server
                    .spawn(Buoy { place: [0.3, -4.0], tilt: [0.0, 0.0, 0.0, 1.0], id: f32::NAN })
                    .unwrap();
                server.add_subobject(SHIP, Score { points: 7 }).unwrap();
            }
            server.get_mut::<Ship>(SHIP).unwrap().position = [tick as f32 / 10.0, 0.0, tick as f32];
            match tick {
                40 | 60 => server.configure(BUOY, |buoy| buoy.hidden(tick == 40)).unwrap(),
                70 | 71 => server.broadcast(&Horn(3)).unwrap(),
                100 => server.despawn(BUOY).unwrap(),
                _ => {}
            }
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Whether it succeeded, and its two outputs.
    pub fn run(&self, arguments: &str) -> (bool, String, String) {
        let output = cargo_bin_cmd!("tickwire")
            .current_dir(&self.0)
            .args(arguments.split_whitespace())
            .output()
            .unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!errors.contains("panicked"), "{errors}");
        (output.status.success(), out, errors)
    }

    #[track_caller]
    pub fn inspect(&self, flags: &str) -> String {
        let (succeeded, out, errors) = self.run(&format!("inspect match.twc {flags}"));
        assert!(succeeded, "{errors}");
        out
    }

    #[track_caller]
    pub fn json(&self, flags: &str) -> Value {
        serde_json::from_str(&self.inspect(&format!("--json {flags}"))).unwrap()
    }
}

/// Whether `text` has a line with these words, however they are spaced.
#[track_caller]
pub fn assert_line(text: &str, words: &str) {
    assert!(
        text.lines().any(|line| line.split_whitespace().eq(words.split_whitespace())),
        "no `{words}` in\n{text}"
    );
}
