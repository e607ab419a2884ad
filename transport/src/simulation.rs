//! The simulated link that a client can put between itself and the network.

use tickwire_replication::harness::{Conditions, Path};

/// Mixed into the downlink's seed, so that it shares no random numbers with an uplink, even one of
/// another client whose seed is the next number.
const OTHER_DIRECTION: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Debug)]
pub(crate) struct Simulation {
    pub up: Path,
    pub down: Path,
}

impl Simulation {
    /// A perfect link, until its conditions are set.
    pub fn new(seed: u64) -> Self {
        let path = |seed| Path::seeded(Conditions::new(), seed);
        Self { up: path(seed), down: path(seed ^ OTHER_DIRECTION) }
    }

    pub fn set_conditions(&mut self, up: Conditions, down: Conditions) {
        self.up.set_conditions(up);
        self.down.set_conditions(down);
    }
}
