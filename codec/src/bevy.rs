//! Bevy's `Entity` as a field.
//!
//! An entity's number means nothing in another `World`. So before a value is encoded, Bevy's entity mapping
//! replaces each entity by one that [stands for](to_entity) the id of its actor. Any other is refused, but
//! for `Entity::PLACEHOLDER`, which stands for no actor.

use alloc::string::ToString;

use bevy_ecs019::entity::{Entity, EntityGeneration, EntityIndex};

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, NetId, Wire,
    format::Varint,
};

/// The high half of the generation of an entity that stands for an id. A real entity would get there only
/// after four billion despawns of one index.
const MARK: u32 = 0xFFFF_0000;

/// How many of an id's low bits are in the entity's index. The next 16 are in its generation.
const INDEX_BITS: u32 = 31;

const LAYOUT_NAME: &str = "Bevy entity, version 1";

/// The entity that stands for an id. The placeholder stands for a static id, and one of over 47 bits.
pub fn to_entity(id: NetId) -> Entity {
    let entity = || {
        let high = u16::try_from(id.to_bits() >> INDEX_BITS).ok()?;
        let index = EntityIndex::from_raw_u32((id.to_bits() % (1 << INDEX_BITS)) as u32)?;
        let generation = EntityGeneration::from_bits(MARK | u32::from(high));
        Some(Entity::from_index_and_generation(index, generation))
    };
    entity().unwrap_or(Entity::PLACEHOLDER)
}

/// The id that an entity stands for, if it does.
pub fn to_id(entity: Entity) -> Option<NetId> {
    let high = entity.generation().to_bits().checked_sub(MARK)?;
    Some(NetId::dynamic(u64::from(high) << INDEX_BITS | u64::from(entity.index_u32())))
}

/// Whether a `T` can hold an entity, outside its serde fields.
pub fn holds_entities<T: Wire>() -> bool {
    Layout::of::<T>().to_string().contains(LAYOUT_NAME)
}

impl Wire for Entity {
    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        if to_id(*self).is_none() && *self != Self::PLACEHOLDER {
            return Err(EncodeError::new("the entity is not mapped: mark its field `#[entities]`"));
        }
        to_id(*self).map(NetId::to_bits).write_wire(&Varint, writer)
    }

    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let id = Option::<u64>::read_wire(&Varint, reader)?.and_then(NetId::from_bits);
        Ok(id.map_or(Self::PLACEHOLDER, to_entity))
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout::new(LAYOUT_NAME, Layout::in_format::<Option<u64>, _>(&Varint).max_bits())
    }
}

crate::lanes_from_wire!(Entity);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{decode, encode};

    #[test]
    fn an_entity_that_stands_for_an_id_is_encoded_and_any_other_is_refused() {
        for serial in [1, 1 << INDEX_BITS, (1 << 47) - 1] {
            let entity = to_entity(NetId::dynamic(serial));
            let decoded = decode::<Entity>(&encode(&entity).unwrap()).unwrap();
            assert_eq!(to_id(decoded), Some(NetId::dynamic(serial)));
        }
        assert_eq!(to_entity(NetId::dynamic(1 << 47)), Entity::PLACEHOLDER);
        assert_eq!(encode(&to_entity(NetId::dynamic(7))).unwrap(), [0b11111]);
        assert_eq!(encode(&Entity::PLACEHOLDER).unwrap(), [0]);
        let error = encode(&Entity::from_raw_u32(7).unwrap()).unwrap_err();
        assert!(error.to_string().contains("#[entities]"), "{error}");
    }
}
