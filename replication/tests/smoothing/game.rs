//! A harness whose clients draw, and the bodies that move on it.

use std::time::Duration;

use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

pub const TICK: f64 = 1.0 / 30.0;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[wire(position, step = 0.001, rate = velocity)]
    pub position: [f64; 2],
    #[wire(step = 0.001)]
    pub velocity: [f64; 2],
    pub score: u32,
}

/// A body that does not tell its velocity.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Dot {
    #[wire(position, step = 0.001)]
    pub position: [f64; 2],
}

#[derive(Wire, Debug, PartialEq)]
pub struct Bang;

impl Body {
    pub fn at(x: f64, speed: f64) -> Self {
        Self { position: [x, 0.0], velocity: [speed, 0.0], score: 0 }
    }

    /// Once round a circle of 10 m in two seconds.
    pub fn circling(seconds: f64) -> Self {
        let (sine, cosine) = (std::f64::consts::PI * seconds).sin_cos();
        let speed = 10.0 * std::f64::consts::PI;
        Self {
            position: [10.0 * cosine, 10.0 * sine],
            velocity: [-speed * sine, speed * cosine],
            score: 0,
        }
    }

    pub fn x(&self) -> f64 {
        self.position[0]
    }
}

pub fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn link(round_trip: u64) -> Conditions {
    Conditions::new().round_trip(ms(round_trip))
}

pub fn rough_link() -> Conditions {
    link(100).jitter(ms(20)).loss(0.05)
}

pub fn outage() -> Conditions {
    link(100).loss(1.0)
}

pub fn seconds(now: Time) -> f64 {
    now.since(Time::ZERO).as_secs_f64()
}

pub fn seconds_of(moment: impl Into<Moment>) -> f64 {
    moment.into().ticks_since(Tick::default()) * TICK
}

pub fn protocol() -> ProtocolBuilder {
    Protocol::builder().actor::<Body>().actor::<Dot>().rpc::<Bang>(Direction::Both)
}

pub struct Game {
    pub harness: Harness,
    /// The first client.
    pub peer: Peer,
}

impl Game {
    pub fn new(conditions: Conditions) -> Self {
        Self::with(protocol(), ClientConfig::new(), conditions)
    }

    pub fn with(protocol: ProtocolBuilder, client: ClientConfig, conditions: Conditions) -> Self {
        let server = Server::with_config(
            &protocol.build().unwrap(),
            ServerConfig::new().rewind_window(ms(1000)),
        );
        let mut harness = Harness::new(server, 5);
        let peer = harness.join_with(client, ConnectionConfig::new(), conditions).unwrap();
        Self { harness, peer }
    }

    pub fn join(&mut self, conditions: Conditions) -> Peer {
        self.harness.join(conditions).unwrap()
    }

    pub fn server(&mut self) -> &mut Server {
        self.harness.server_mut()
    }

    pub fn client(&mut self) -> &mut Client {
        self.harness.client_mut(self.peer)
    }

    pub fn id(&self, peer: Peer) -> ClientId {
        self.harness.client_id(peer).unwrap()
    }

    pub fn seconds(&self) -> f64 {
        seconds(self.harness.now())
    }

    pub fn set_link(&mut self, conditions: Conditions) {
        self.harness.set_conditions(self.peer, conditions.clone(), conditions);
    }

    /// Spawns an actor that the first client writes, and waits until it knows.
    pub fn delegate<T: State>(&mut self, value: T) -> Actor<T> {
        let owner = self.id(self.peer);
        let actor = self.server().spawn_with(value, |actor| actor.owner(owner)).unwrap();
        self.server().set_authority(actor, Authority::TrustedOwner).unwrap();
        assert!(self.harness.settle(100));
        actor
    }

    /// For so many ticks, has the server move an actor along `path`, a function of seconds, and
    /// calls `on_frame` for the first client at 144 Hz.
    pub fn play<T: State>(
        &mut self,
        actor: Actor<T>,
        ticks: u64,
        path: impl Fn(f64) -> T,
        mut on_frame: impl FnMut(&mut Client, Time),
    ) {
        for _ in 0..ticks {
            let value = path(self.seconds());
            self.server().set(actor, &value).unwrap();
            self.draw(1, &mut on_frame);
        }
    }

    /// Runs so many ticks, and calls `on_frame` for the first client at 144 Hz.
    pub fn draw(&mut self, ticks: u64, mut on_frame: impl FnMut(&mut Client, Time)) {
        for _ in 0..ticks {
            self.harness.tick_with_frames(144.0, |peer, client, now| {
                if peer == self.peer {
                    on_frame(client, now);
                }
            });
        }
    }

    pub fn events(&mut self, peer: Peer) -> Vec<ClientEvent> {
        std::iter::from_fn(|| self.harness.client_mut(peer).poll_event()).collect()
    }
}

/// What was drawn of one number, frame by frame.
#[derive(Debug, Default)]
pub struct DrawnValues(pub Vec<(f64, f64)>);

impl DrawnValues {
    pub fn add(&mut self, now: Time, value: f64) {
        self.0.push((seconds(now), value));
    }

    /// The least and the greatest speed from one frame to the next.
    pub fn speeds(&self) -> (f64, f64) {
        assert!(self.0.len() > 10, "hardly anything was drawn");
        let speeds =
            self.0.windows(2).map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0));
        speeds
            .fold((f64::MAX, f64::MIN), |(least, most), speed| (least.min(speed), most.max(speed)))
    }

    #[track_caller]
    pub fn assert_speeds_within(&self, least: f64, most: f64) {
        let (slowest, fastest) = self.speeds();
        assert!(least <= slowest && fastest <= most, "drawn at speeds from {slowest} to {fastest}");
    }

    pub fn last(&self) -> f64 {
        self.0[self.0.len() - 1].1
    }
}
