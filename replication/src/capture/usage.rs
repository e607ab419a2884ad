//! Where a capture's bytes go.

use crate::schema::{Protocol, TypeIndex};

/// What the ticks that a [`Playback`](super::Playback) has read take in its capture.
///
/// These are stored bytes before compression, not bytes on the wire. A tick that is read again
/// after a rewind counts again, and key frames do not count.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// All the bytes. Those that are not of a field or an RPC say what each record is, and for
    /// which object.
    pub bytes: u64,
    /// Each field that has changed.
    pub fields: Vec<FieldUsage>,
    /// Each type of RPC that was sent.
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

/// What one type of RPC takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RpcUsage {
    /// The type's name.
    pub name: String,
    /// How many were sent.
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

/// The counts of a [`Usage`] by index, without the names.
#[derive(Clone)]
pub(super) struct UsageCounter {
    pub bytes: u64,
    /// The counts by type, and within that by field.
    fields: Vec<Vec<Count>>,
    rpcs: Vec<Count>,
}

impl UsageCounter {
    pub fn new(protocol: &Protocol) -> Self {
        let zeros = |count| vec![Count::default(); count];
        let fields = protocol.schemas().iter().map(|schema| zeros(schema.fields().len()));
        Self { bytes: 0, fields: fields.collect(), rpcs: zeros(protocol.rpcs().len()) }
    }

    pub fn count_field(&mut self, kind: TypeIndex, field: usize, bytes: usize) {
        self.fields[kind.get()][field].add(bytes);
    }

    pub fn count_rpc(&mut self, rpc: usize, bytes: usize) {
        self.rpcs[rpc].add(bytes);
    }

    pub fn report(&self, protocol: &Protocol) -> Usage {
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
        let counted = protocol.rpcs().iter().zip(&self.rpcs).filter(|(_, count)| count.times > 0);
        usage.rpcs.extend(counted.map(|(rpc, count)| RpcUsage {
            name: rpc.name.clone(),
            calls: count.times,
            bytes: count.bytes,
        }));
        usage
    }
}
