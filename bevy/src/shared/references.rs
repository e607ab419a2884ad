//! Which components refer to which entities, so that each can be written again when its target comes or goes.

use std::{collections::BTreeSet, hash::Hash};

use bevy::platform::collections::HashMap;

use super::row::KindIndex;

/// `K` names an entity: a server uses `Entity`, and a client the id of an actor.
pub(crate) struct References<K> {
    targets: HashMap<(K, KindIndex), Vec<K>>,
    holders: HashMap<K, BTreeSet<(K, KindIndex)>>,
}

impl<K> Default for References<K> {
    fn default() -> Self {
        Self { targets: HashMap::new(), holders: HashMap::new() }
    }
}

impl<K: Copy + Ord + Hash> References<K> {
    /// Replaces the entities that one component refers to.
    pub fn set(&mut self, holder: (K, KindIndex), targets: Vec<K>) {
        for old in self.targets.remove(&holder).unwrap_or_default() {
            if self.holders.get_mut(&old).is_some_and(|set| set.remove(&holder) && set.is_empty()) {
                self.holders.remove(&old);
            }
        }
        for &target in &targets {
            self.holders.entry(target).or_default().insert(holder);
        }
        if !targets.is_empty() {
            self.targets.insert(holder, targets);
        }
    }

    /// The components that refer to an entity.
    pub fn holders(&self, target: K) -> Vec<(K, KindIndex)> {
        self.holders.get(&target).into_iter().flatten().copied().collect()
    }
}
