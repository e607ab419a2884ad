//! Which serde types two ends take for the same.

use serde::{Deserialize, Serialize};
use tickwire_codec::{quantised::*, *};

#[derive(Wire)]
struct Field<T>(#[wire(serde)] T);

#[test]
fn a_serde_fields_layout_follows_its_shape_and_not_its_name() {
    #[derive(Serialize, Deserialize)]
    enum Tree<T> {
        Empty,
        Branch(Vec<Tree<T>>),
        Leaf(Result<u8, T>),
    }
    #[derive(Serialize, Deserialize)]
    enum Renamed {
        Empty,
        Branch(Vec<Renamed>),
        Leaf(Result<u8, bool>),
    }
    assert_eq!(Layout::of::<Field<Tree<bool>>>(), Layout::of::<Field<Renamed>>());
    assert_ne!(Layout::of::<Field<Tree<bool>>>(), Layout::of::<Field<Tree<u8>>>());
    assert_ne!(Layout::of::<Field<NetQuantize>>(), Layout::of::<Field<NetQuantize10>>());
}

/// The layout of the first of some types.
macro_rules! layout {
    ($first:ident: $($item:item)*) => {{
        $(#[derive(Serialize, Deserialize)] $item)*
        Layout::of::<Field<$first>>()
    }};
}

/// It refuses every made-up value.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Item {
    Sword,
}

#[test]
fn an_alias_of_a_field_or_a_variant_changes_nothing() {
    let plain = layout!(Unit:
        struct Unit { health: u8, orders: Vec<Order> }
        enum Order { Hold, Attack { target: u32, then: Option<Box<Order>> }, Wear(Hat) }
        enum Hat { Cap, #[serde(other)] Hold }
    );
    let aliased = layout!(Unit:
        struct Unit { #[serde(alias = "a", alias = "z")] health: u8, orders: Vec<Order> }
        enum Order {
            #[serde(alias = "Cap")]
            Hold,
            #[serde(alias = "Aim", alias = "Strike")]
            Attack { #[serde(alias = "health")] target: u32, then: Option<Box<Order>> },
            Wear(Hat),
        }
        enum Hat { #[serde(alias = "Attack")] Cap, #[serde(other, alias = "Bare")] Hold }
    );
    assert_eq!(plain, aliased);
}

#[test]
fn an_alias_beside_a_tagged_enum_changes_nothing() {
    assert_eq!(
        layout!(Bag: struct Bag { gold: u32, item: Item, keys: u8 }),
        layout!(Bag: struct Bag { #[serde(alias = "a")] gold: u32, item: Item, #[serde(alias = "b")] keys: u8 }),
    );
}

#[test]
fn aliases_do_not_hide_a_change_of_order() {
    assert_ne!(
        layout!(A: struct A { #[serde(alias = "x")] gold: u32, #[serde(alias = "y")] gems: u32 }),
        layout!(A: struct A { #[serde(alias = "x")] gems: u32, #[serde(alias = "y")] gold: u32 }),
    );
    assert_ne!(
        layout!(A: enum A { #[serde(alias = "X")] Hold, Flee }),
        layout!(A: enum A { #[serde(alias = "X")] Flee, Hold }),
    );
}

#[test]
fn a_field_that_refuses_made_up_values_does_not_hide_the_next() {
    assert_ne!(
        layout!(Bag: struct Bag { item: Option<Item>, gold: u32 }),
        layout!(Bag: struct Bag { item: Option<Item>, gold: i32 }),
    );
}
