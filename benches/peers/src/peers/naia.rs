//! naia's two ends, without Bevy and on its test clock.

mod bodies;
mod client;
mod parts;
mod server;
mod socket;
mod world;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use naia_shared::{
    Instant, LocalEntity, OwnedLocalEntity, Property, Protocol, Replicate, Serde, TestClock,
};

use crate::ends::{ClientEnd, Contestant, ServerEnd, Setup, WireId};
pub use bodies::{FloatBodies, QuantisedBodies};
pub use parts::parts;
use world::{Entity, World};

type NewEntity<'a> = naia_server::EntityMut<'a, Entity, &'a mut World>;

/// The one component that stands for a state. naia sends only the properties that have changed, so
/// more components would add only their headers.
pub trait Model<S>: Send + Sync {
    fn register(&self, protocol: &mut Protocol);

    fn insert(&self, state: &S, entity: &mut NewEntity);

    fn write(&self, state: &S, component: &mut dyn Replicate) -> Option<()>;

    fn read(&self, component: &dyn Replicate) -> Option<S>;
}

pub struct Naia<S>(pub Arc<dyn Model<S>>);

impl<S> Naia<S> {
    fn protocol(&self, setup: Setup) -> Protocol {
        let mut protocol = Protocol::builder();
        // Its clock counts milliseconds. Rounding down gives each of our ticks one of its own.
        protocol.tick_interval(Duration::from_millis((1000.0 / setup.tick_rate) as u64));
        self.0.register(&mut protocol);
        protocol.build()
    }
}

impl<S: 'static> Contestant<S> for Naia<S> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>> {
        set_clock(Duration::ZERO);
        Ok(Box::new(server::Host::new(self.0.clone(), self.protocol(setup), setup)))
    }

    fn client(&self, setup: Setup, number: usize) -> Result<Box<dyn ClientEnd<S>>> {
        set_clock(Duration::ZERO);
        Ok(Box::new(client::Guest::new(self.0.clone(), self.protocol(setup), number)))
    }
}

/// All the ends on a thread read one clock, so each sets it before it runs.
fn set_clock(now: Duration) -> Instant {
    TestClock::init(now.as_millis() as u64);
    Instant::now()
}

fn wire_id(entity: LocalEntity) -> WireId {
    WireId(OwnedLocalEntity::from(entity).id().into())
}

/// Any write to a property sends it, even one that changes nothing.
fn set_if_changed<T: Serde>(property: &mut Property<T>, value: T) {
    if **property != value {
        **property = value;
    }
}
