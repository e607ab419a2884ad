//! One player, one observer and a server, on virtual time.

use std::time::Duration;

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

pub const RATE: u64 = 60;

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A round trip of 150 ms.
pub fn distant() -> Conditions {
    Conditions::new().round_trip(millis(150))
}

pub fn jittery() -> Conditions {
    distant().jitter(millis(20))
}

pub fn cut() -> Conditions {
    Conditions::new().loss(1.0)
}

#[derive(Replicate, Clone)]
pub struct Pawn;

/// A simulation whose world the rig can own.
pub trait TestSimulation: Simulation {
    type OwnedWorld;

    fn world(world: &Self::OwnedWorld) -> &Self::World<'static>;

    fn publish(
        &self,
        move_server: &MoveServer<Self>,
        server: &mut Server,
        world: &Self::OwnedWorld,
    ) where
        Self: Sized;
}

pub fn builder() -> ProtocolBuilder {
    let builder = Protocol::builder().tick_rate(RATE as f64).actor::<Pawn>().actor::<Placement>();
    builder.subobject::<Pawn, Placement>().subobject::<Pawn, Posture>()
}

pub struct Rig<S: TestSimulation> {
    pub movement: Movement<S>,
    pub harness: Harness,
    pub move_server: MoveServer<S>,
    pub predictor: Predictor<S>,
    pub peer: Peer,
    pub client: ClientId,
    pub pawn: NetId,
    /// The world as the server and the client each have it.
    pub server_world: S::OwnedWorld,
    pub client_world: S::OwnedWorld,
}

impl<S: TestSimulation<OwnedWorld: Clone>> Rig<S> {
    /// Ends with the player in control and at rest, if it starts at rest.
    pub fn new(
        movement: Movement<S>,
        server_world: S::OwnedWorld,
        start: S::State,
        link: Conditions,
    ) -> Self {
        Self::with(movement, server_world, start, link, ConnectionConfig::new(), 1)
    }

    pub fn with(
        movement: Movement<S>,
        server_world: S::OwnedWorld,
        start: S::State,
        link: Conditions,
        connection: ConnectionConfig,
        seed: u64,
    ) -> Self {
        let protocol = movement.register(builder()).build().unwrap();
        let config = ServerConfig::new().resumption(Duration::from_secs(30), [7; 16]);
        let mut harness = Harness::new(Server::with_config(&protocol, config), seed);
        let connection = connection.timeout(Duration::from_secs(30));
        let config = ClientConfig::new().connection(connection.clone());
        let peer = harness.join_with(config, connection, link).unwrap();
        let client = harness.client_id(peer).unwrap();
        let pawn = harness.server_mut().spawn(Pawn).unwrap().id();
        let mut move_server = MoveServer::new(&movement, &protocol).unwrap();
        move_server.insert(harness.server_mut(), pawn, start, client).unwrap();
        let predictor = Predictor::new(&movement, &protocol).unwrap();
        let client_world = server_world.clone();
        let mut rig = Self {
            movement,
            harness,
            move_server,
            predictor,
            peer,
            client,
            pawn,
            server_world,
            client_world,
        };
        rig.rest(2 * RATE);
        assert_eq!(rig.predictor.actor(), Some(pawn));
        rig
    }
}

impl<S: TestSimulation> Rig<S> {
    pub fn now(&self) -> Time {
        self.harness.now()
    }

    /// The client's frame, by its own clock.
    pub fn frame(&mut self, now: Time, input: impl FnMut(&S::State) -> S::Input) {
        let client = self.harness.client_mut(self.peer);
        self.predictor.update(now, client, S::world(&self.client_world), input).unwrap();
    }

    /// The server's tick, and the network until the next.
    pub fn tick_server(&mut self) {
        let (now, server) = (self.now(), self.harness.server_mut());
        self.move_server.update(now, server, S::world(&self.server_world)).unwrap();
        self.movement.simulation().publish(&self.move_server, server, &self.server_world);
        self.harness.tick();
        assert_eq!(self.harness.refusals(), []);
    }

    pub fn tick(&mut self, input: &S::Input) {
        self.frame(self.now(), |_| input.clone());
        self.tick_server();
    }

    pub fn hold(&mut self, input: &S::Input, ticks: u64) {
        (0..ticks).for_each(|_| self.tick(input));
    }

    pub fn rest(&mut self, ticks: u64) {
        self.hold(&S::Input::default(), ticks);
    }

    pub fn link(&mut self, down: Conditions, up: Conditions) {
        self.harness.set_conditions(self.peer, down, up);
    }

    /// Another client, once it has the world.
    pub fn observer(&mut self, link: Conditions) -> Peer {
        let peer = self.harness.join(Conditions::new()).unwrap();
        self.harness.set_conditions(peer, link.clone(), link);
        self.rest(2 * RATE);
        peer
    }

    /// An actor that the server moves with one input. Returns its placement.
    pub fn bot(&mut self, start: S::State, input: S::Input) -> Actor<Placement> {
        let server = self.harness.server_mut();
        let bot = server.spawn(Pawn).unwrap();
        self.move_server.insert(server, bot, start, Controller::Server).unwrap();
        self.move_server.set_input(bot, input).unwrap();
        server.subobject(bot).unwrap()
    }

    pub fn placement(&self) -> Actor<Placement> {
        self.harness.server().subobject(self.pawn).unwrap()
    }

    #[track_caller]
    pub fn show(&self, peer: Peer, proxy: &mut Proxy) -> Shown {
        proxy.update(self.now(), self.harness.client(peer), &()).unwrap().unwrap()
    }

    pub fn server_state(&self) -> &S::State {
        self.move_server.state(self.pawn).unwrap()
    }

    pub fn predicted(&self) -> &S::State {
        self.predictor.state().unwrap()
    }

    pub fn server_stats(&self) -> MoveStats {
        self.move_server.stats(self.pawn).unwrap()
    }

    pub fn corrections(&self) -> u64 {
        self.predictor.stats().corrections
    }

    /// Lets go, and checks that both ends come to the same state with nothing left to answer.
    #[track_caller]
    pub fn assert_converges(&mut self) {
        self.rest(4 * RATE);
        assert!(self.predicted() == self.server_state(), "{:?}", self.server_stats());
        assert_eq!((self.server_stats().waiting, self.server_stats().violation), (0, None));
    }

    /// The bits of moves that the client has sent.
    pub fn move_bits(&self) -> u64 {
        self.harness.client(self.peer).traffic().sections[0].bits as u64
    }

    pub fn events(&mut self) -> Vec<(EventStage, S::Event)> {
        std::iter::from_fn(|| self.predictor.poll_event()).map(|it| (it.stage, it.event)).collect()
    }
}
