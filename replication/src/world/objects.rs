//! The table of a world's objects, by index and by id.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::object::{Object, ObjectIndex};
use crate::{
    base::Error,
    schema::{Protocol, State},
};

/// A slab in which removing an object and freeing its index are two steps, since connections name a
/// despawned object by its index until the tick ends.
#[derive(Default)]
pub(super) struct Objects {
    entries: Vec<Option<Object>>,
    by_id: HashMap<NetId, ObjectIndex>,
    /// The indices that new objects may take.
    pub free: Vec<ObjectIndex>,
}

impl Objects {
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    pub fn peak_count(&self) -> usize {
        self.entries.len()
    }

    /// The indices of all objects, in order.
    pub fn indices(&self) -> impl Iterator<Item = ObjectIndex> {
        (0..self.entries.len() as u32).map(ObjectIndex).filter(|&index| self.get(index).is_some())
    }

    pub fn index_of(&self, id: NetId) -> Result<ObjectIndex, Error> {
        self.by_id.get(&id).copied().ok_or(Error::UnknownActor(id))
    }

    #[inline]
    pub fn get(&self, index: ObjectIndex) -> Option<&Object> {
        self.entries[index.index()].as_ref()
    }

    /// The value of the object `id`, which must be a `T`.
    pub fn value<T: State>(&self, id: NetId, protocol: &Protocol) -> Result<&T, Error> {
        let object = &self[self.index_of(id)?];
        object.downcast().ok_or_else(|| protocol.wrong_type::<T>(id, object.kind))
    }

    /// Adds the object that `make` builds for the index that it gets.
    pub fn insert(&mut self, make: impl FnOnce(ObjectIndex) -> Object) -> ObjectIndex {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            ObjectIndex(self.entries.len() as u32 - 1)
        });
        let object = self.entries[index.index()].insert(make(index));
        self.by_id.insert(object.id, index);
        index
    }

    /// Takes an object out. Its index stays unused until it is added to `free`.
    pub fn remove(&mut self, index: ObjectIndex) -> Object {
        let object = self.entries[index.index()].take().expect("the object exists");
        self.by_id.remove(&object.id);
        object
    }
}

impl std::ops::Index<ObjectIndex> for Objects {
    type Output = Object;

    #[inline]
    fn index(&self, index: ObjectIndex) -> &Object {
        self.get(index).expect("the object exists")
    }
}

impl std::ops::IndexMut<ObjectIndex> for Objects {
    #[inline]
    fn index_mut(&mut self, index: ObjectIndex) -> &mut Object {
        self.entries[index.index()].as_mut().expect("the object exists")
    }
}
