//! Static actors enter and leave the world with their level.

use tickwire_codec::NetId;

use super::{
    World,
    level::{Level, LoadedLevel},
    level_digest::LevelDigests,
    level_object::LevelObject,
};
use crate::{
    base::{Error, LevelId},
    schema::SharedProtocol,
    timeline::{States, Timestamp},
};

impl World {
    pub fn level(&self, id: LevelId) -> Option<&LoadedLevel> {
        self.levels.get(&id)?.as_ref()
    }

    pub fn has_unloaded(&self, id: LevelId) -> bool {
        self.levels.get(&id).is_some_and(Option::is_none)
    }

    /// The state that a client has of a static object from its level alone, for rewinding.
    pub fn level_states(&self, id: NetId) -> Option<States> {
        let (level, index) = id.level_index()?;
        let row = self.level(LevelId(level))?.rows.get(index as usize)?;
        Some(States::new(Timestamp::default(), &row.lanes, &row.parts))
    }

    pub fn load_level(&mut self, level: &Level) -> Result<(), Error> {
        if self.levels.contains_key(&level.id()) {
            return Err(Error::LevelTaken(level.id()));
        }
        let objects = level.objects(&self.protocol)?;
        self.check_room(objects.len())?;
        let digests = LevelDigests::new(objects);
        let digest = digests.of(&SharedProtocol::default());
        let mut loaded = LoadedLevel { digest, digests, ..LoadedLevel::default() };
        let mut actors = Vec::new();
        for LevelObject { id, parent, kind, row, value } in objects {
            let parent = parent.map(|id| self.index_of(id).expect("a parent comes first"));
            let index = self.insert(*id, parent, *kind, value.duplicate(), row.clone());
            self.objects[index].is_static = parent.is_some();
            actors.extend(parent.is_none().then_some(index));
            loaded.rows.extend((self.rewind_ticks > 0).then(|| row.clone()));
        }
        // Settings come last, since an actor's position may be in a subobject.
        for actor in actors {
            let config = self.defaults[self[actor].kind.get()].clone();
            self.apply_config(actor, config.level(level.id()).keep_out_of_range(true));
        }
        self.levels.insert(level.id(), Some(loaded));
        Ok(())
    }

    pub fn unload_level(&mut self, id: LevelId) -> Result<(), Error> {
        self.levels.get_mut(&id).and_then(Option::take).ok_or(Error::UnknownLevel(id))?;
        let actors = self.actors().filter(|&actor| self.actor_data(actor).config.level == Some(id));
        let ids: Vec<_> = actors.map(|actor| self[actor].id).collect();
        ids.into_iter().try_for_each(|actor| self.despawn(actor))
    }
}
