//! naia's two ends, without Bevy and on its test clock.

mod bodies;
mod client;
mod clock;
mod gameplay;
mod gear;
mod model;
mod parts;
mod server;
mod socket;
mod world;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use naia_shared::Protocol;

use crate::ends::{ClientEnd, Contestant, ServerEnd, Setup};
pub use bodies::{FloatBodies, QuantisedBodies};
use clock::set_clock;
use model::Model;
pub use parts::parts;

pub struct Naia<S>(pub Arc<dyn Model<S>>);

impl<S> Naia<S> {
    fn protocol(&self, setup: Setup) -> Protocol {
        let mut protocol = Protocol::builder();
        // Its clock counts milliseconds. Rounding down gives each of our ticks one of its own.
        protocol.tick_interval(Duration::from_millis((1000.0 / setup.tick_rate) as u64));
        self.0.register(&mut protocol);
        if setup.has_gameplay {
            gameplay::register(&mut protocol);
        }
        protocol.build()
    }
}

impl<S: 'static> Contestant<S> for Naia<S> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>> {
        set_clock(Duration::ZERO);
        Ok(Box::new(server::NaiaServer::new(self.0.clone(), self.protocol(setup), setup)))
    }

    fn client(&self, setup: Setup, number: usize) -> Result<Box<dyn ClientEnd<S>>> {
        set_clock(Duration::ZERO);
        Ok(Box::new(client::NaiaClient::new(self.0.clone(), self.protocol(setup), number)))
    }
}
