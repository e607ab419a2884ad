//! An actor's settings, and the chains of owners and parents that they form.

use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::{
    config::{ActorConfig, Dormancy, Group, Owner, Relevancy},
    object::ObjectIndex,
    objects::World,
};
use crate::base::{
    Error, LevelId,
    limits::{MAX_CHAIN, MAX_REVEALED_TO},
};

impl World {
    /// The index of an object that must be an actor.
    pub fn require_actor(&self, id: NetId) -> Result<ObjectIndex, Error> {
        let index = self.index_of(id)?;
        self.actor(index)
            .map(|_| index)
            .ok_or(Error::NotAllowed(id, "is a subobject, and shares its actor's settings"))
    }

    pub fn configure(
        &mut self,
        id: NetId,
        change: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Result<(), Error> {
        let index = self.require_actor(id)?;
        let old = self.actor_data(index).config.clone();
        let new = change(old.clone());
        if new == old {
            return Ok(());
        }
        if old.dormancy == Dormancy::Never
            && !matches!(new.dormancy, Dormancy::Never | Dormancy::Awake)
        {
            return Err(Error::NotAllowed(id, "is never dormant"));
        }
        if LevelId::of(id).is_some() && new.level != old.level {
            return Err(Error::NotAllowed(id, "is static, and stays in its level"));
        }
        self.check_config(Some(index), &new)?;
        if new.dormancy != old.dormancy {
            self.send_changes(index);
        }
        self.apply_config(index, new);
        Ok(())
    }

    pub fn set_revealed_to(
        &mut self,
        id: NetId,
        group: Group,
        is_revealed: bool,
    ) -> Result<(), Error> {
        let index = self.require_actor(id)?;
        let groups = self.revealed_to(index);
        if groups.contains(&group) == is_revealed {
            return Ok(());
        }
        let count = groups.len() + usize::from(is_revealed);
        Error::check(
            "the number of groups that an actor is revealed to",
            count,
            0,
            MAX_REVEALED_TO,
        )?;
        let groups = self.revealed.entry(index).or_default();
        groups.retain(|other| *other != group);
        groups.extend(is_revealed.then_some(group));
        if groups.is_empty() {
            self.revealed.remove(&index);
        }
        self.changes.reviewed.push(index);
        Ok(())
    }

    #[inline]
    pub fn revealed_to(&self, index: ObjectIndex) -> &[Group] {
        self.revealed.get(&index).map_or(&[], |groups| groups)
    }

    /// Checks settings for the actor at `index`, or for a new one.
    pub fn check_config(
        &self,
        index: Option<ObjectIndex>,
        config: &ActorConfig,
    ) -> Result<(), Error> {
        config.check()?;
        if let Some(level) = config.level.filter(|&level| self.has_unloaded(level)) {
            return Err(Error::UnknownLevel(level));
        }
        // An actor outlives its instigator, so only a new one has to exist.
        let known = index.and_then(|index| self.actor_data(index).config.instigator);
        if let Some(instigator) = config.instigator.filter(|&id| Some(id) != known) {
            self.require_actor(instigator)?;
        }
        for link in config.links() {
            let above = self.chain_above(self.require_actor(link)?, index);
            let above = above.ok_or(Error::NotAllowed(link, "would be its own owner or parent"))?;
            let below = index.map_or(1, |index| self.chain_below(index));
            Error::check(
                "the length of a chain of owners and parents",
                above + below,
                0,
                MAX_CHAIN,
            )?;
        }
        Ok(())
    }

    pub(super) fn apply_config(&mut self, index: ObjectIndex, config: ActorConfig) {
        if !self.actor_data(index).config.links().eq(config.links()) {
            self.forget_links(index);
            for above in config
                .links()
                .filter_map(|link| self.indices.get(&link).copied())
                .collect::<Vec<_>>()
            {
                self.actor_data_mut(above).dependents.push(index);
            }
        }
        if config.relevancy == Relevancy::Custom {
            self.custom.insert(index);
        } else {
            self.custom.remove(&index);
        }
        if config.owner != Owner::Server {
            self.disturb(index);
        }
        self.actor_data_mut(index).config = config;
        self.resolve_owner(index);
        self.locate(index);
        self.changes.reviewed.push(index);
    }

    /// Takes an actor that is about to go out of all chains.
    pub(super) fn unlink(&mut self, index: ObjectIndex) {
        self.forget_links(index);
        let id = self[index].id;
        for dependent in std::mem::take(&mut self.actor_data_mut(index).dependents) {
            let config = &mut self.actor_data_mut(dependent).config;
            if config.owner == Owner::Actor(id) {
                config.owner = Owner::Server;
            }
            if config.relevancy == Relevancy::Parent(id) {
                config.relevancy = Relevancy::Distance;
            }
            self.resolve_owner(dependent);
            self.changes.reviewed.push(dependent);
        }
    }

    /// The actor that owns the one at `index`.
    pub fn owning_actor(&self, index: ObjectIndex) -> Option<ObjectIndex> {
        let Owner::Actor(owner) = self.actor_data(index).config.owner else { return None };
        self.indices.get(&owner).copied()
    }

    fn forget_links(&mut self, index: ObjectIndex) {
        for link in self.actor_data(index).config.links() {
            let Some(&above) = self.indices.get(&link) else { continue };
            let dependents = &mut self.actor_data_mut(above).dependents;
            if let Some(at) = dependents.iter().position(|&other| other == index) {
                dependents.swap_remove(at);
            }
        }
    }

    fn resolve_owner(&mut self, index: ObjectIndex) {
        let client = match self.actor_data(index).config.owner {
            Owner::Client(client) => Some(client),
            _ => self.owning_actor(index).and_then(|owner| self.actor_data(owner).client),
        };
        let old = std::mem::replace(&mut self.actor_data_mut(index).client, client);
        if old != client {
            old.map(|old| self.owned.remove(&(old, index)));
            self.owned.extend(client.map(|client| (client, index)));
            self.family(index)
                .collect::<SmallVec<[_; 16]>>()
                .into_iter()
                .for_each(|member| self.find_writer(member));
            for nth in 0..self.actor_data(index).dependents.len() {
                self.resolve_owner(self.actor_data(index).dependents[nth]);
            }
        }
    }

    /// The length of the longest chain up from `index`, unless one reaches `avoid`.
    fn chain_above(&self, index: ObjectIndex, avoid: Option<ObjectIndex>) -> Option<usize> {
        let mut links =
            self.actor_data(index).config.links().filter_map(|link| self.indices.get(&link));
        let longest = links
            .try_fold(0, |longest, &above| Some(self.chain_above(above, avoid)?.max(longest)))?;
        (Some(index) != avoid).then_some(longest + 1)
    }

    fn chain_below(&self, index: ObjectIndex) -> usize {
        1 + self
            .actor_data(index)
            .dependents
            .iter()
            .map(|&below| self.chain_below(below))
            .max()
            .unwrap_or(0)
    }
}
