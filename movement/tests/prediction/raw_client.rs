//! A client whose moves are whatever it is given. The fuzz target uses this too.

use tickwire_movement::*;
use tickwire_replication::*;

use crate::raw_stream::RawStream;

#[derive(Replicate, Clone)]
struct Pawn;

pub struct RawClient<S: Simulation, W> {
    pub move_server: MoveServer<S>,
    pub pawn: NetId,
    pub stream: RawStream,
    world: W,
    ticks: u64,
}

impl<W: AsRef<S::World<'static>>, S: Simulation> RawClient<S, W> {
    /// Ends when the server has given it control.
    pub fn new(movement: Movement<S>, world: W, start: S::State) -> Self {
        let builder = || Protocol::builder().tick_rate(60).actor::<Pawn>();
        let protocol = movement.register(builder()).build().unwrap();
        let mut stream = RawStream::new(&protocol, builder(), "movement", movement.format());
        let server = stream.harness.server_mut();
        let pawn = server.spawn(Pawn).unwrap().id();
        let mut move_server = MoveServer::new(&movement, &protocol).unwrap();
        move_server.insert(server, pawn, start, stream.client).unwrap();
        let mut raw_client = Self { move_server, pawn, stream, world, ticks: 0 };
        (0..4).for_each(|_| raw_client.write(&[]));
        raw_client
    }

    /// Sends up to 256 bytes as the next of its stream of moves, and lets a tick pass.
    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.stream.send_bytes(bytes);
        self.update();
    }

    /// Sends bytes as its whole section, and lets a tick pass.
    pub fn write(&mut self, bytes: &[u8]) {
        self.stream.write(bytes);
        self.update();
    }

    /// No more moves have run than there were ticks, but for what the server lets a client catch up.
    pub fn assert_within_real_time(&self) {
        let stats = self.move_server.stats(self.pawn).unwrap();
        assert!(stats.moves <= self.ticks * 101 / 100 + 25 && stats.waiting <= 100, "{stats:?}");
    }

    fn update(&mut self) {
        let harness = &mut self.stream.harness;
        self.move_server.update(harness.now(), harness.server_mut(), self.world.as_ref()).unwrap();
        self.ticks += 1;
    }
}
