//! Where a capture's bytes go.

use crate::schema::{Protocol, TypeIndex};

/// What the ticks that a [`Playback`](super::Playback) has read take in its capture.
///
/// These are stored bytes before compression, not bytes on the wire. A tick that is read again after
/// a rewind counts again, and key frames do not count.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// All of them. What the fields and the calls leave says which object each record is about.
    pub bytes: u64,
    /// Each field that has changed.
    pub fields: Vec<FieldUsage>,
    /// Each type of call that was made.
    pub rpcs: Vec<RpcUsage>,
}

/// What one field of one type takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldUsage {
    /// The type's name.
    pub type_name: String,
    /// The field's name.
    pub field: String,
    /// The times that it has changed, or was not blank in a spawn.
    pub changes: u64,
    /// The bytes of those changes.
    pub bytes: u64,
}

/// What one type of call takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RpcUsage {
    /// The type's name.
    pub name: String,
    /// The calls made.
    pub calls: u64,
    /// The bytes of their values.
    pub bytes: u64,
}

#[derive(Clone, Copy, Default)]
struct Count {
    times: u64,
    bytes: u64,
}

impl Count {
    fn add(&mut self, bytes: usize) {
        *self = Self { times: self.times + 1, bytes: self.bytes + bytes as u64 };
    }
}

#[derive(Clone)]
pub(super) struct Tally {
    pub bytes: u64,
    /// By type and field.
    fields: Vec<Vec<Count>>,
    calls: Vec<Count>,
}

impl Tally {
    pub fn new(protocol: &Protocol) -> Self {
        let fields =
            protocol.schemas().iter().map(|schema| vec![Count::default(); schema.fields().len()]);
        Self {
            bytes: 0,
            fields: fields.collect(),
            calls: vec![Count::default(); protocol.rpcs().len()],
        }
    }

    pub fn count_field(&mut self, kind: TypeIndex, field: usize, bytes: usize) {
        self.fields[kind.get()][field].add(bytes);
    }

    pub fn count_call(&mut self, call: usize, bytes: usize) {
        self.calls[call].add(bytes);
    }

    pub fn usage(&self, protocol: &Protocol) -> Usage {
        let mut usage = Usage { bytes: self.bytes, ..Usage::default() };
        for (schema, counts) in protocol.schemas().iter().zip(&self.fields) {
            let counted = schema.fields().iter().zip(counts).filter(|(_, count)| count.times > 0);
            usage.fields.extend(counted.map(|(field, count)| FieldUsage {
                type_name: schema.name().into(),
                field: field.name().into(),
                changes: count.times,
                bytes: count.bytes,
            }));
        }
        let counted = protocol.rpcs().iter().zip(&self.calls).filter(|(_, count)| count.times > 0);
        usage.rpcs.extend(counted.map(|(call, count)| RpcUsage {
            name: call.name.clone(),
            calls: count.times,
            bytes: count.bytes,
        }));
        usage
    }
}
