//! A trace's entity as a component with a property for each part.

use std::sync::Arc;

use naia_shared::{BitReader, BitWrite, Property, Protocol, Replicate, Serde, SerdeErr};

use super::model::{Model, NewEntity, set_if_changed};
use crate::{
    bytes::motion::Values,
    peers::{
        coding::MAX_COLUMNS,
        packing::{Packing, Part},
    },
};

impl<const N: usize> Serde for Part<N> {
    fn ser(&self, writer: &mut dyn BitWrite) {
        self.write(&mut |bit| writer.write_bit(bit));
    }

    fn de(reader: &mut BitReader) -> Result<Self, SerdeErr> {
        Self::read(&mut || reader.read_bit().ok()).ok_or(SerdeErr)
    }

    fn bit_length(&self) -> u32 {
        let mut bits = 0;
        self.write(&mut |_| bits += 1);
        bits
    }
}

type Constructor = fn(Arc<Packing>) -> Arc<dyn Model<Values>>;

/// Makes a module for each number of properties, since even an unused one costs every update a bit.
macro_rules! components {
    ([$($all:ident $any:literal)*]) => {
        const CONSTRUCTORS: [Constructor; MAX_COLUMNS] =
            [$(|packing| Arc::new($all::Parts(packing))),*];
    };
    ([$($earlier:ident $at:literal)*] $name:ident $number:literal $($rest:tt)*) => {
        component!($name: $($earlier $at)* $name $number);
        components!([$($earlier $at)* $name $number] $($rest)*);
    };
}

macro_rules! component {
    ($module:ident: $($property:ident $number:literal)*) => {
        // The derive makes a constructor with an argument for each property.
        #[allow(clippy::too_many_arguments)]
        mod $module {
            use super::*;

            #[derive(Replicate)]
            pub struct Packed {
                $($property: Property<Part<$number>>,)*
            }

            pub struct Parts(pub Arc<Packing>);

            impl Model<Values> for Parts {
                fn register(&self, protocol: &mut Protocol) {
                    self.0.put_in_use();
                    protocol.add_component::<Packed>();
                }

                fn insert(&self, state: &Values, entity: &mut NewEntity) {
                    let parts = self.0.split(state);
                    entity.insert_component(Packed::new_complete($(Part(parts[$number].clone())),*));
                }

                fn write(&self, state: &Values, component: &mut dyn Replicate) -> Option<()> {
                    let packed: &mut Packed = component.to_any_mut().downcast_mut()?;
                    let parts = self.0.split(state);
                    $(set_if_changed(&mut packed.$property, Part(parts[$number].clone()));)*
                    Some(())
                }

                fn read(&self, component: &dyn Replicate) -> Option<Values> {
                    let packed: &Packed = component.to_any().downcast_ref()?;
                    Some(self.0.join(&[$(&packed.$property.0),*]))
                }
            }
        }
    };
}

components!([]
    p0 0 p1 1 p2 2 p3 3 p4 4 p5 5 p6 6 p7 7 p8 8 p9 9 p10 10 p11 11 p12 12 p13 13 p14 14 p15 15
);

pub fn parts(packing: Arc<Packing>) -> Arc<dyn Model<Values>> {
    CONSTRUCTORS[packing.part_count() - 1](packing)
}
