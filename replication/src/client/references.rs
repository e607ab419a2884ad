//! Which objects refer to which, so that their holders hear when a target comes or goes.

use std::collections::BTreeSet;

use tickwire_codec::NetId;

#[derive(Default)]
pub(super) struct References {
    /// Pairs of a target and an object that holds a reference to it.
    by_target: BTreeSet<(NetId, NetId)>,
    /// The same pairs, the other way round.
    by_holder: BTreeSet<(NetId, NetId)>,
}

impl References {
    /// Replaces what `holder` refers to.
    pub fn update(&mut self, holder: NetId, targets: impl Iterator<Item = NetId>) {
        self.remove(holder);
        for target in targets {
            self.by_target.insert((target, holder));
            self.by_holder.insert((holder, target));
        }
    }

    pub fn remove(&mut self, holder: NetId) {
        loop {
            let Some(target) = paired_with(&self.by_holder, holder).next() else { break };
            self.by_holder.remove(&(holder, target));
            self.by_target.remove(&(target, holder));
        }
    }

    pub fn holders(&self, target: NetId) -> impl Iterator<Item = NetId> {
        paired_with(&self.by_target, target)
    }
}

fn paired_with(pairs: &BTreeSet<(NetId, NetId)>, id: NetId) -> impl Iterator<Item = NetId> {
    pairs.range((id, NetId::dynamic(0))..).take_while(move |pair| pair.0 == id).map(|pair| pair.1)
}
