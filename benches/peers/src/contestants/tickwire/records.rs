//! A trace's entity, with the schema that `tickwire measure` gives it.

use tickwire::{ProtocolBuilder, Record, Schema};

use super::Model;
use crate::bytes::motion::Values;

#[derive(Clone)]
pub struct Records(pub Schema);

impl Model for Records {
    type Source = Values;
    type Replica = Record;

    fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder {
        protocol.schema(&self.0)
    }

    fn create(&self, source: &Values) -> Record {
        let mut record = Record::new(&self.0);
        self.write(source, &mut record);
        record
    }

    fn write(&self, source: &Values, replica: &mut Record) {
        replica.values_mut().copy_from_slice(source);
    }

    fn read(&self, replica: &Record) -> Values {
        replica.values().to_vec()
    }
}
