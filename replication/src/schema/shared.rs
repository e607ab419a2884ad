//! Which of the server's types, fields and RPCs a client of another version has.

use super::{description::Description, matching::Matching, protocol::TypeIndex, rpc::RpcIndex};

/// The default is that of a client of the server's own version, which has everything.
#[derive(Debug, Default)]
pub(crate) struct SharedProtocol {
    types: Vec<Option<SharedType>>,
    rpcs: Vec<bool>,
}

#[derive(Debug)]
struct SharedType {
    fields: Vec<bool>,
    /// For each lane and then each part.
    values: Vec<bool>,
}

impl SharedProtocol {
    pub fn new(server: &Description, matching: &Matching) -> Self {
        let types = server.schemas.iter().zip(&matching.types).map(|(schema, pair)| {
            let (_, binding) = pair.as_ref()?;
            let mut fields = vec![false; schema.fields().len()];
            binding.fields.iter().flatten().for_each(|&index| fields[index] = true);
            let mut values = vec![false; schema.lane_count() + schema.part_count()];
            let (lanes, parts) = values.split_at_mut(schema.lane_count());
            binding.write.mark_shared(lanes, parts);
            Some(SharedType { fields, values })
        });
        Self { types: types.collect(), rpcs: matching.rpcs.iter().map(Option::is_some).collect() }
    }

    #[inline]
    pub fn has_type(&self, kind: TypeIndex) -> bool {
        self.types.get(kind.get()).is_none_or(Option::is_some)
    }

    pub fn has_rpc(&self, rpc: RpcIndex) -> bool {
        self.rpcs.get(rpc.0) != Some(&false)
    }

    pub fn has_field(&self, kind: TypeIndex, field: usize) -> bool {
        self.types.get(kind.get()).is_none_or(|it| it.as_ref().is_some_and(|it| it.fields[field]))
    }

    /// `index` counts a row's lanes and then its parts.
    pub fn has_value(&self, kind: TypeIndex, index: usize) -> bool {
        self.types.get(kind.get()).is_none_or(|it| it.as_ref().is_some_and(|it| it.values[index]))
    }
}
