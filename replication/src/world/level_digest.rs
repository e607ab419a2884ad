//! The hash by which two ends compare a level, even if their versions of its types differ.

use std::{collections::BTreeMap, hash::Hasher};

use siphasher::sip::SipHasher13;
use tickwire_codec::NetId;

use super::level_object::LevelObject;
use crate::schema::{SharedProtocol, TypeIndex};

/// Hashes of a level's objects in the server's schema, apart for all that a client may lack.
///
/// The key is an object's type, after those of its parents. The hashes are that of the objects' ids, and then
/// one for each lane and each part.
#[derive(Debug, Default)]
pub(crate) struct LevelDigests(BTreeMap<Vec<u16>, Vec<SipHasher13>>);

impl LevelDigests {
    /// Each object must be followed by its descendants.
    pub fn new(objects: &[LevelObject]) -> Self {
        let mut digests = Self::default();
        let (mut parents, mut types) = (Vec::<NetId>::new(), Vec::new());
        for LevelObject { id, parent, kind, row, .. } in objects {
            let depth =
                parents.iter().position(|above| Some(*above) == *parent).map_or(0, |at| at + 1);
            parents.splice(depth.., [*id]);
            types.splice(depth.., [kind.0]);
            let blank = || vec![SipHasher13::new(); 1 + row.lanes.len() + row.parts.len()];
            let hashers = digests.0.entry(types.clone()).or_insert_with(blank);
            let (numbers, parts) = hashers.split_at_mut(1 + row.lanes.len());
            for (hasher, number) in
                numbers.iter_mut().zip([id.to_bits() as i64].iter().chain(&row.lanes))
            {
                hasher.write(&number.to_le_bytes());
            }
            for (hasher, part) in parts.iter_mut().zip(&row.parts) {
                hasher.write(&(part.len() as u64).to_le_bytes());
                for item in part.iter() {
                    hasher.write(&(item.len() as u64).to_le_bytes());
                    hasher.write(item);
                }
            }
        }
        digests
    }

    /// The digest of what both ends have.
    pub fn of(&self, shared: &SharedProtocol) -> u64 {
        let mut digest = SipHasher13::new();
        for (types, hashers) in &self.0 {
            if types.iter().all(|&kind| shared.has_type(TypeIndex(kind))) {
                let kind = TypeIndex(types[types.len() - 1]);
                digest.write(&kind.0.to_le_bytes());
                let is_shared = |at: usize| at == 0 || shared.has_value(kind, at - 1);
                for (_, hasher) in hashers.iter().enumerate().filter(|&(at, _)| is_shared(at)) {
                    digest.write(&hasher.finish().to_le_bytes());
                }
            }
        }
        digest.finish()
    }
}
