//! The game's side of the world.

use std::any::Any;

use tickwire_codec::NetId;

use super::Server;
use crate::{
    base::{Actor, ClientId, Error, LevelId, Tick},
    messages::ControlMessage,
    schema::{Audience, Replicate, State},
    world::{ActorConfig, Dormancy, Level, Role},
};

/// Actors and subobjects. Wherever a value is read or changed, a subobject does as well as an
/// actor.
impl Server {
    /// Adds an actor with its type's [defaults](Self::set_defaults). Clients hear of it from the
    /// next tick on. A value that does not fit its fields' attributes is refused.
    pub fn spawn<T: State>(&mut self, value: T) -> Result<Actor<T>, Error> {
        self.spawn_with(value, |defaults| defaults)
    }

    /// Adds an actor with the settings that `configure` makes of its type's defaults.
    pub fn spawn_with<T: State>(
        &mut self,
        value: T,
        configure: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Result<Actor<T>, Error> {
        self.world.spawn(value, configure).map(Actor::from)
    }

    /// Adds a subobject to an actor or to another subobject. It has an id, fields and RPCs of its
    /// own, and travels with its actor: a client gets all their changes of one tick together.
    /// Adding or removing one flushes the actor.
    pub fn add_subobject<T: State>(
        &mut self,
        parent: impl Into<NetId>,
        value: T,
    ) -> Result<Actor<T>, Error> {
        self.world.add_subobject(parent.into(), value).map(Actor::from)
    }

    /// Removes an actor or a subobject, with the subobjects below it. No id is ever used again.
    pub fn despawn(&mut self, actor: impl Into<NetId>) -> Result<(), Error> {
        self.world.despawn(actor.into())
    }

    /// Whether the id is that of an actor or a subobject that has not been despawned.
    pub fn contains(&self, actor: impl Into<NetId>) -> bool {
        self.world.index_of(actor.into()).is_ok()
    }

    /// The first subobject of type `T` below an actor or a subobject, at any depth.
    pub fn subobject<T: State>(&self, holder: impl Into<NetId>) -> Result<Actor<T>, Error> {
        let holder = holder.into();
        let mut below = self.world.descendants(self.world.index_of(holder)?);
        let found = below.find(|&index| self.world[index].downcast::<T>().is_some());
        found
            .map(|index| self.world[index].id.into())
            .ok_or_else(|| Error::no_subobject::<T>(holder))
    }

    /// An actor's value, as the game left it: it is quantised only for sending.
    pub fn get<T: State>(&self, actor: impl Into<Actor<T>>) -> Result<&T, Error> {
        self.world.get(actor.into().id())
    }

    /// An actor's value, to change. The next tick finds out what did change; if nothing did after
    /// quantising, nothing is sent. A field that does not fit is an error of that
    /// [tick](Self::tick).
    pub fn get_mut<T: State>(&mut self, actor: impl Into<Actor<T>>) -> Result<&mut T, Error> {
        self.world.get_mut(actor.into().id())
    }

    /// Copies in a value that the game keeps elsewhere. It need not have changed.
    pub fn set<T: State>(&mut self, actor: impl Into<Actor<T>>, value: &T) -> Result<(), Error> {
        self.world.set(actor.into().id(), value)
    }

    /// Says that an object, and those below it, get to the values of the next tick by a jump, which
    /// no client then blends. It flushes the actor.
    pub fn teleport(&mut self, object: impl Into<NetId>) -> Result<(), Error> {
        self.world.teleport(object.into())
    }

    /// The type, the field and the count, for each field that says `clamp` and has been clamped or
    /// cut.
    pub fn clamped(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.world.clamped.iter().map(|(&(kind, field), &count)| {
            let schema = &self.protocol().schemas()[kind];
            (schema.name(), schema.fields()[field].name(), count)
        })
    }
}

/// How actors are replicated.
impl Server {
    /// Sets what actors of type `T` start with from now on, static ones too. The defaults cannot
    /// name another actor.
    pub fn set_defaults<T: Replicate>(&mut self, config: ActorConfig) -> Result<(), Error> {
        let kind = self.protocol().type_of::<T>()?;
        config.check()?;
        if let Some(id) = config.dependencies().chain(config.instigator).next() {
            let problem = "cannot be the owner, the parent or the instigator of a whole type";
            return Err(Error::NotAllowed(id, problem));
        }
        self.world.defaults[kind.get()] = config;
        Ok(())
    }

    /// Changes an actor's settings, from the next tick on.
    ///
    /// ```
    /// # use tickwire_replication::*;
    /// # fn hand_over(server: &mut Server, car: NetId, driver: ClientId) -> Result<(), Error> {
    /// server.configure(car, |car| car.owner(driver).autonomous(true))
    /// # }
    /// ```
    pub fn configure(
        &mut self,
        actor: impl Into<NetId>,
        change: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Result<(), Error> {
        self.world.configure(actor.into(), change)
    }

    /// The client at the end of an actor's chain of owners. It may have left.
    pub fn owner_of(&self, actor: impl Into<NetId>) -> Result<Option<ClientId>, Error> {
        self.world.owning_client(actor.into())
    }

    /// The actors that a client owns, also through other actors.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = NetId> {
        self.world.owned_by(client).map(|index| self.world[index].id)
    }

    /// What an actor is here: the authority.
    pub fn role(&self, actor: impl Into<NetId>) -> Result<Role, Error> {
        self.world.index_of(actor.into()).map(|_| Role::Authority)
    }

    /// An actor's dormancy.
    pub fn dormancy(&self, actor: impl Into<NetId>) -> Result<Dormancy, Error> {
        Ok(self.world.actor_data(self.world.actor_index_of(actor.into())?).config.dormancy)
    }

    /// Sends an actor's changes with the next tick, even if it is dormant, within its tolerance, or
    /// it is not its turn. A dormant actor then sleeps on.
    pub fn flush(&mut self, actor: impl Into<NetId>) -> Result<(), Error> {
        self.world.actor_index_of(actor.into()).map(|index| self.world.flush(index))
    }

    /// Ends an actor's dormancy, and sends what changed meanwhile.
    pub fn wake(&mut self, actor: impl Into<NetId>) -> Result<(), Error> {
        self.configure(actor, |config| match config.dormancy {
            Dormancy::Never => config,
            _ => config.dormancy(Dormancy::Awake),
        })
    }

    /// Replaces the audience of one field of one object.
    pub fn set_field_audience(
        &mut self,
        object: impl Into<NetId>,
        field: &str,
        audience: Audience,
    ) -> Result<(), Error> {
        self.world.set_audience(object.into(), Some(field), audience)
    }

    /// Sends a subobject, and those below it, to these clients only. The others do not have it, or
    /// have it with blank fields if it is static.
    pub fn set_audience(
        &mut self,
        subobject: impl Into<NetId>,
        audience: Audience,
    ) -> Result<(), Error> {
        self.world.set_audience(subobject.into(), None, audience)
    }

    /// Calls `refresh` on every object of type `T` just before it is looked at for changes: in each
    /// tick that is its turn, unless it is dormant. It replaces the type's last such hook.
    pub fn before_replication<T: Replicate>(
        &mut self,
        mut refresh: impl FnMut(Actor<T>, Tick, &mut T) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let kind = self.protocol().type_of::<T>()?;
        let hook = move |id: NetId, tick, value: &mut dyn Any| {
            value.downcast_mut().into_iter().for_each(|value| refresh(id.into(), tick, value));
        };
        self.world.set_hook(kind, Box::new(hook));
        Ok(())
    }
}

/// Levels.
impl Server {
    /// Adds a level's static actors. Each client gets their changes once it has loaded the level
    /// too.
    pub fn load_level(&mut self, level: &Level) -> Result<(), Error> {
        self.world.load_level(level)?;
        for connection in self.connections.values_mut() {
            connection.compare_level(level.id(), &self.world, &mut self.clients);
        }
        Ok(())
    }

    /// Despawns a level's static actors and those that were [spawned into it](ActorConfig::level),
    /// and has every client unload it.
    pub fn unload_level(&mut self, level: LevelId) -> Result<(), Error> {
        self.world.unload_level(level)?;
        for connection in self.connections.values_mut() {
            if let Some(client) = connection.accepted_client()
                && let Ok(interest) = self.clients.interest_mut(client)
                && interest.levels.contains_key(&level)
            {
                interest.needs_rescan = true;
                connection.control.send(&ControlMessage::LevelUnloaded(level));
            }
        }
        Ok(())
    }
}
