//! Static actors enter and leave the world with their level.

use tickwire_codec::NetId;

use super::{level::Level, objects::World};
use crate::{
    base::{Error, LevelId},
    schema::Row,
    timeline::{States, Timestamp},
};

#[derive(Debug)]
pub(crate) struct LoadedLevel {
    pub digest: u64,
    /// Static actors that are gone. A client that loads the level must be told.
    pub despawned: Vec<NetId>,
    /// The first rows of its objects, by index, if the world is rewound.
    rows: Vec<Row>,
}

impl World {
    pub fn level(&self, id: LevelId) -> Option<&LoadedLevel> {
        self.levels.get(&id)?.as_ref()
    }

    /// What a client has of a static object before it is sent any of it.
    pub fn level_states(&self, id: NetId) -> Option<States> {
        let (level, index) = id.level_index()?;
        let row = self.level(LevelId(level))?.rows.get(index as usize)?;
        Some(States::new(Timestamp::default(), &row.lanes, &row.parts))
    }

    pub fn has_unloaded(&self, id: LevelId) -> bool {
        self.levels.get(&id).is_some_and(Option::is_none)
    }

    pub fn load_level(&mut self, level: &Level) -> Result<(), Error> {
        if self.levels.contains_key(&level.id()) {
            return Err(Error::LevelTaken(level.id()));
        }
        let objects = level.objects(&self.protocol)?;
        self.check_room(objects.len())?;
        let mut actors = Vec::new();
        for object in objects {
            let parent = object.parent.map(|parent| self.indices[&parent]);
            let index = self.insert(
                object.id,
                parent,
                object.kind,
                object.value.duplicate(),
                object.row.clone(),
            );
            self[index].is_static = parent.is_some();
            actors.extend(parent.is_none().then_some(object.id));
        }
        for id in &actors {
            let index = self.indices[id];
            let config = self.defaults[self[index].kind.get()].clone();
            self.apply_config(index, config.level(level.id()).keep_out_of_range(true));
        }
        self.levels.insert(
            level.id(),
            Some(LoadedLevel {
                digest: level.digest(),
                despawned: Vec::new(),
                rows: objects
                    .iter()
                    .filter(|_| self.rewind_ticks > 0)
                    .map(|object| object.row.clone())
                    .collect(),
            }),
        );
        Ok(())
    }

    pub fn unload_level(&mut self, id: LevelId) -> Result<(), Error> {
        self.levels.get_mut(&id).and_then(Option::take).ok_or(Error::UnknownLevel(id))?;
        let of_level =
            self.actors().filter(|&actor| self.actor_data(actor).config.level == Some(id));
        let doomed: Vec<_> = of_level.map(|actor| self[actor].id).collect();
        doomed.into_iter().try_for_each(|actor| self.despawn(actor))
    }
}
