//! A player whose section holds whatever it is given. The fuzz target uses this too.

use tickwire_movement::rollback::*;
use tickwire_replication::*;

use crate::{raw_stream::RawStream, rink::*};

pub struct RawPlayer {
    stream: RawStream,
    bodies: RollbackServer<Rink>,
    own: Actor<Disc>,
}

impl RawPlayer {
    pub fn new() -> Self {
        let (rollback, builder) = (Rollback::new(Rink), || Protocol::builder().tick_rate(60));
        let protocol = rollback.register(builder()).build().unwrap();
        let mut stream =
            RawStream::new(&protocol, builder().actor::<Disc>(), "rollback", rollback.format());
        let mut bodies = RollbackServer::new(&rollback, &protocol).unwrap();
        let own = bodies.spawn(stream.harness.server_mut(), Disc::default()).unwrap();
        bodies.possess(stream.harness.server_mut(), stream.client, own).unwrap();
        Self { stream, bodies, own }
    }

    /// Sends bytes, as the next of its stream if it `is_framed`, and checks the tick's step.
    pub fn tick(&mut self, is_framed: bool, bytes: &[u8]) {
        let before = self.disc();
        if is_framed {
            self.stream.send_bytes(bytes)
        } else {
            self.stream.write(bytes)
        }
        self.bodies
            .update(self.stream.harness.now(), self.stream.harness.server_mut(), &())
            .unwrap();
        while self.bodies.poll_event().is_some() {}
        let after = self.disc();
        assert!(
            after.shots <= before.shots + 1
                && after.velocity.iter().all(|it| it.abs() <= TOP_SPEED)
        );
    }

    pub fn stats(&self) -> InputStats {
        self.bodies.stats(self.stream.client).unwrap().clone()
    }

    fn disc(&self) -> Disc {
        self.stream.harness.server().get(self.own).unwrap().clone()
    }
}
