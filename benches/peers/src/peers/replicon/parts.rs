//! A trace's entity as a component for each part, with its bits packed into whole bytes.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_replicon::{
    bytes::{Buf, Bytes},
    prelude::*,
    shared::replication::registry::ctx::{SerializeCtx, WriteCtx},
};

use super::Model;
use crate::{
    bytes::motion::Values,
    peers::{
        coding::MAX_COLUMNS,
        packing::{Packing, Part},
    },
};

#[derive(Component, PartialEq)]
struct Packed<const N: usize>(Part<N>);

fn serialize<const N: usize>(
    _: &mut SerializeCtx,
    component: &Packed<N>,
    message: &mut Vec<u8>,
) -> Result<()> {
    let mut bits = Vec::new();
    component.0.write(&mut |bit| bits.push(bit));
    let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
    message.extend(bits.chunks(8).map(byte));
    Ok(())
}

fn deserialize<const N: usize>(_: &mut WriteCtx, message: &mut Bytes) -> Result<Packed<N>> {
    let bytes = std::iter::from_fn(|| message.try_get_u8().ok());
    let mut bits = bytes.flat_map(|byte| (0..8).map(move |at| byte >> at & 1 == 1));
    Ok(Packed(Part::read(&mut || bits.next()).ok_or("a component is cut short")?))
}

/// Reaches the component of a part whose number is known only at run time.
struct Access {
    register: fn(&mut App),
    insert: fn(&mut EntityWorldMut, Vec<i64>),
    write: fn(&mut EntityWorldMut, Vec<i64>) -> Option<bool>,
    read: for<'w> fn(EntityRef<'w>) -> Option<&'w [i64]>,
}

const fn access<const N: usize>() -> Access {
    Access {
        register: |app| _ = app.replicate_with(RuleFns::new(serialize::<N>, deserialize::<N>)),
        insert: |entity, codes| _ = entity.insert(Packed::<N>(Part(codes))),
        write: |entity, codes| Some(entity.get_mut::<Packed<N>>()?.set_if_neq(Packed(Part(codes)))),
        read: |entity| Some(&entity.get::<Packed<N>>()?.0.0),
    }
}

macro_rules! accesses {
    ($($number:literal)*) => { [$(access::<$number>()),*] };
}

static ACCESSES: [Access; MAX_COLUMNS] = accesses!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

pub struct Parts(pub Arc<Packing>);

impl Parts {
    fn accesses(&self) -> impl Iterator<Item = &Access> {
        ACCESSES[..self.0.part_count()].iter()
    }
}

impl Model<Values> for Parts {
    fn register(&self, app: &mut App) {
        self.0.put_in_use();
        self.accesses().for_each(|access| (access.register)(app));
    }

    fn insert(&self, state: &Values, entity: &mut EntityWorldMut) {
        for (access, codes) in self.accesses().zip(self.0.split(state)) {
            (access.insert)(entity, codes);
        }
    }

    fn write(&self, state: &Values, entity: &mut EntityWorldMut) -> Option<()> {
        let mut parts = self.accesses().zip(self.0.split(state));
        parts.try_for_each(|(access, codes)| (access.write)(entity, codes).map(drop))
    }

    fn read(&self, entity: EntityRef) -> Option<Values> {
        let parts: Option<Vec<_>> = self.accesses().map(|access| (access.read)(entity)).collect();
        Some(self.0.join(&parts?))
    }
}
