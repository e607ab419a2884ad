//! Changing an actor's settings and audiences, and the chains of owners and parents that settings
//! form.

use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::{
    World,
    config::{ActorConfig, Dormancy, Group, Owner, Relevancy},
    object::ObjectIndex,
};
use crate::{
    base::{
        ClientId, Error, LevelId,
        limits::{MAX_CHAIN, MAX_REVEALED_TO},
    },
    schema::{Audience, Field},
};

impl World {
    pub fn configure(
        &mut self,
        id: NetId,
        change: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Result<(), Error> {
        let actor = self.require_actor(id)?;
        let old = &self.actor_data(actor).config;
        let new = change(old.clone());
        if new == *old {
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
        self.check_config(Some(actor), &new)?;
        if new.dormancy != old.dormancy {
            self.force_update(actor);
        }
        self.apply_config(actor, new);
        Ok(())
    }

    /// Checks settings for `actor`, or for a new actor.
    pub(super) fn check_config(
        &self,
        actor: Option<ObjectIndex>,
        config: &ActorConfig,
    ) -> Result<(), Error> {
        config.check()?;
        if let Some(level) = config.level.filter(|&level| self.has_unloaded(level)) {
            return Err(Error::UnknownLevel(level));
        }
        // An actor may outlive its instigator, so only a new instigator has to exist.
        let known = actor.and_then(|actor| self.actor_data(actor).config.instigator);
        if let Some(instigator) = config.instigator.filter(|&id| Some(id) != known) {
            self.require_actor(instigator)?;
        }
        for id in config.dependencies() {
            let above = self.chain_above(self.require_actor(id)?, actor);
            let above = above.ok_or(Error::NotAllowed(id, "would be its own owner or parent"))?;
            let length = above + actor.map_or(1, |actor| self.chain_below(actor));
            Error::check("the length of a chain of owners and parents", length, 0, MAX_CHAIN)?;
        }
        Ok(())
    }

    /// Gives an actor settings that have been checked, and updates all that follows from them.
    pub(super) fn apply_config(&mut self, actor: ObjectIndex, config: ActorConfig) {
        if !self.actor_data(actor).config.dependencies().eq(config.dependencies()) {
            self.leave_chains(actor);
            for id in config.dependencies() {
                let Ok(above) = self.index_of(id) else { continue };
                self.actor_data_mut(above).dependents.push(actor);
            }
        }
        if config.relevancy == Relevancy::Custom {
            self.custom_relevancy.insert(actor);
        } else {
            self.custom_relevancy.remove(&actor);
        }
        if config.owner != Owner::Server {
            self.mark_modified(actor);
        }
        let distances =
            self.least_full_detail_distance.into_iter().chain(config.full_detail_distance);
        self.least_full_detail_distance = distances.reduce(f64::min);
        self.actor_data_mut(actor).config = config;
        self.update_owning_client(actor);
        self.update_position_audience(actor);
        self.update_position(actor);
        self.changes.reviewed.push(actor);
    }

    /// Removes every reference to an actor that is being despawned. Its dependents become the
    /// server's, and relevant by distance.
    pub(super) fn clear_config(&mut self, actor: ObjectIndex) {
        self.leave_chains(actor);
        self.custom_relevancy.remove(&actor);
        self.revealed.remove(&actor);
        if let Some(client) = self.actor_data(actor).client {
            self.owned.remove(&(client, actor));
        }
        let id = self[actor].id;
        for dependent in std::mem::take(&mut self.actor_data_mut(actor).dependents) {
            let config = &mut self.actor_data_mut(dependent).config;
            if config.owner == Owner::Actor(id) {
                config.owner = Owner::Server;
            }
            if config.relevancy == Relevancy::Parent(id) {
                config.relevancy = Relevancy::Distance;
            }
            self.update_owning_client(dependent);
            self.changes.reviewed.push(dependent);
        }
    }

    /// The most updates of an object in a second, by its actor's settings or else by its type.
    pub(super) fn update_rate(&self, index: ObjectIndex) -> Option<f64> {
        let of_type = self.protocol.schema_at(self[index].kind).update_rate();
        self.actor_data(self[index].actor).config.update_rate.or(of_type)
    }

    pub fn set_revealed_to(
        &mut self,
        id: NetId,
        group: Group,
        revealed: bool,
    ) -> Result<(), Error> {
        let actor = self.require_actor(id)?;
        let groups = self.revealed_to(actor);
        if groups.contains(&group) == revealed {
            return Ok(());
        }
        let count = groups.len() + usize::from(revealed);
        let what = "the number of groups that an actor is revealed to";
        Error::check(what, count, 0, MAX_REVEALED_TO)?;
        let groups = self.revealed.entry(actor).or_default();
        groups.retain(|other| *other != group);
        groups.extend(revealed.then_some(group));
        if groups.is_empty() {
            self.revealed.remove(&actor);
        }
        self.changes.reviewed.push(actor);
        Ok(())
    }

    #[inline]
    pub fn revealed_to(&self, actor: ObjectIndex) -> &[Group] {
        self.revealed.get(&actor).map_or(&[], |groups| groups)
    }

    /// Sets the audience of one field, or of a whole subobject if no field is named.
    pub fn set_audience(
        &mut self,
        id: NetId,
        field: Option<&str>,
        audience: Audience,
    ) -> Result<(), Error> {
        let index = self.index_of(id)?;
        let (row, object) = (self.row(index).to_row(), &mut self.objects[index]);
        let (schema, actor) = (self.protocol.schema_at(object.kind), object.actor);
        // Outside its audience, a static subobject has blank fields, and a dynamic one is absent.
        let may_hide = |other: &Field| field.map_or(object.is_static, |name| name == other.name());
        row.check_hiding(schema, &*object.value, may_hide)?;
        if let Some(name) = field {
            let field = schema.find(name)?;
            object.field_audiences.retain(|&(other, _)| other != field);
            object.field_audiences.push((field, audience));
        } else if object.parent.is_some() {
            object.audience = audience;
        } else {
            return Err(Error::NotAllowed(id, "is an actor, whose relevancy says who gets it"));
        }
        self.update_position_audience(actor);
        self.changes.reviewed.push(actor);
        Ok(())
    }
}

/// Chains of owners and parents. An actor is *above* those that name it as either.
impl World {
    /// The actor that owns `actor`, if its owner is an actor.
    pub fn owning_actor(&self, actor: ObjectIndex) -> Option<ObjectIndex> {
        let Owner::Actor(owner) = self.actor_data(actor).config.owner else { return None };
        self.index_of(owner).ok()
    }

    /// The client at the end of the chain of owners of an object's actor.
    pub fn owning_client(&self, id: NetId) -> Result<Option<ClientId>, Error> {
        Ok(self.actor_data(self.actor_index_of(id)?).client)
    }

    /// The actors whose chains of owners end at `client`.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = ObjectIndex> {
        let range = (client, ObjectIndex(0))..(client, ObjectIndex::NONE);
        self.owned.range(range).map(|&(_, actor)| actor)
    }

    /// Takes an actor off the lists of dependents of its owner and its parent.
    fn leave_chains(&mut self, actor: ObjectIndex) {
        for id in self.actor_data(actor).config.dependencies() {
            let Ok(above) = self.index_of(id) else { continue };
            let dependents = &mut self.actor_data_mut(above).dependents;
            if let Some(at) = dependents.iter().position(|&other| other == actor) {
                dependents.swap_remove(at);
            }
        }
    }

    /// Finds the client at the end of an actor's chain of owners, and passes a change down the
    /// chain.
    fn update_owning_client(&mut self, actor: ObjectIndex) {
        let client = match self.actor_data(actor).config.owner {
            Owner::Client(client) => Some(client),
            _ => self.owning_actor(actor).and_then(|owner| self.actor_data(owner).client),
        };
        let old = std::mem::replace(&mut self.actor_data_mut(actor).client, client);
        if old == client {
            return;
        }
        old.map(|old| self.owned.remove(&(old, actor)));
        self.owned.extend(client.map(|client| (client, actor)));
        for index in self.family(actor).collect::<SmallVec<[_; 16]>>() {
            self.update_writer(index);
        }
        for nth in 0..self.actor_data(actor).dependents.len() {
            self.update_owning_client(self.actor_data(actor).dependents[nth]);
        }
    }

    /// The length of the longest chain up from `actor`. Nothing if a chain reaches `avoid`.
    fn chain_above(&self, actor: ObjectIndex, avoid: Option<ObjectIndex>) -> Option<usize> {
        let mut longest = 0;
        for above in self.actor_data(actor).config.dependencies().flat_map(|id| self.index_of(id)) {
            longest = self.chain_above(above, avoid)?.max(longest);
        }
        (Some(actor) != avoid).then_some(longest + 1)
    }

    /// The length of the longest chain down from `actor`.
    fn chain_below(&self, actor: ObjectIndex) -> usize {
        let dependents = self.actor_data(actor).dependents.iter();
        1 + dependents.map(|&below| self.chain_below(below)).max().unwrap_or(0)
    }
}
