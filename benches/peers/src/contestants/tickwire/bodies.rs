//! The scenes' actor, which derives `Replicate` itself.

use tickwire::ProtocolBuilder;

use super::Model;
use crate::load::body::Body;

#[derive(Clone)]
pub struct Bodies;

impl Model for Bodies {
    type Source = Body;
    type Replica = Body;

    fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder {
        protocol.actor::<Body>()
    }

    fn create(&self, source: &Body) -> Body {
        *source
    }

    fn write(&self, source: &Body, replica: &mut Body) {
        *replica = *source;
    }

    fn read(&self, replica: &Body) -> Body {
        *replica
    }
}
