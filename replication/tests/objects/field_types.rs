//! Every kind of type that the codec has, as a replicated field: shown, changed and hidden.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    fmt::Debug,
    net::Ipv4Addr,
};

use bitvec::{bitvec, order::Lsb0, vec::BitVec};
use glam::{IVec2, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tickwire_replication::{codec::Adapter, *};

use crate::rig::*;

/// The owner reads each value in turn. Another client reads `blank`, as the owner does once it has
/// given the actor away.
#[track_caller]
fn assert_replicates<T: Replicate + Debug + PartialEq>(values: &[T], blank: T) {
    let mut rig = Rig::of(Protocol::builder().actor::<T>(), 1);
    let (ada, bob) = (rig.add_client(lossy()), rig.add_client(lossy()));
    let actor = rig.spawn_for(ada, values[0].clone());
    for value in values {
        rig.server_mut().set(actor, value).unwrap();
        rig.catch_up();
        assert_eq!(rig.read(ada, actor), *value);
        assert_eq!(rig.client(ada).sample(actor, rig.now()).as_ref(), Ok(value));
        assert_eq!(rig.read(bob, actor), blank);
        assert_eq!(rig.client(bob).sample(actor, rig.now()).as_ref(), Ok(&blank));
    }
    rig.give(actor, bob);
    rig.catch_up();
    assert_eq!(rig.read(ada, actor), blank);
    assert_eq!(Some(&rig.read(bob, actor)), values.last());
}

/// Runs those checks on an owner-only field of this type, with these attributes.
macro_rules! field {
    ($(#[$attribute:meta])* $type:ty: $($value:expr),+ => $blank:expr) => {{
        #[derive(Replicate, Clone, Debug, PartialEq)]
        struct Holder {
            #[wire(to = owner)]
            $(#[$attribute])*
            value: $type,
        }
        assert_replicates(&[$(Holder { value: $value }),+], Holder { value: $blank });
    }};
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Stats {
    #[wire(range = 0..=100)]
    health: u8,
    title: String,
    order: Order,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
enum Order {
    #[default]
    Hold,
    Move(#[wire(step = 0.5)] [f32; 2]),
    Say {
        text: String,
        to: Option<NetId>,
    },
}

fn stats(health: u8, order: Order) -> Stats {
    Stats { health, title: "Sir".into(), order }
}

fn say(text: &str) -> Order {
    Order::Say { text: text.into(), to: Some(NetId::dynamic(9)) }
}

#[test]
fn numbers_replicate_to_their_extremes_and_hide_as_the_nearest_to_zero() {
    field!(bool: true, false, true => false);
    field!(u64: u64::MAX, 0, 1 << 63 => 0);
    field!(i64: i64::MIN, i64::MAX => 0);
    field!(u128: u128::MAX, 1 << 64 => 0);
    field!(char: 'é', char::MAX => '\0');
    field!(f32: f32::MAX, f32::MIN_POSITIVE, f32::NEG_INFINITY => 0.0);
    field!(f64: f64::MIN, 0.1 => 0.0);
    field!(#[wire(half)] f32: 0.5, -2048.0 => 0.0);
    field!(#[wire(range = 5..=9)] u8: 9, 6 => 5);
    field!(#[wire(range = -9..=-5)] i8: -9, -6 => -5);
    field!(#[wire(range = -4..=4, step = 0.5)] f32: -4.0, 3.5 => 0.0);
}

#[test]
fn nested_structs_enums_tuples_and_arrays_replicate_and_hide() {
    field!(Order: Order::Move([1.5, -2.0]), say("hi"), Order::Hold, say("ho") => Order::Hold);
    field!(Stats: stats(100, say("hi")), stats(3, Order::Move([1.0; 2])) => Stats::default());
    field!((u8, String): (1, "a".into()), (2, "b".into()) => (0, String::new()));
    field!([Order; 2]: [say("a"), Order::Hold], [Order::Hold, say("b")] => Default::default());
    field!([u8; 40]: [7; 40], [9; 40] => [0; 40]);
}

#[test]
fn options_and_strings_replicate_and_hide() {
    field!(Option<Option<u8>>: Some(Some(0)), Some(None), None, Some(Some(3)) => None);
    field!(Option<String>: Some(String::new()), None, Some("x".into()) => None);
    field!(String: "größer".into(), String::new(), "long ".repeat(500) => String::new());
}

#[test]
fn references_replicate_and_hide_as_an_id_that_no_actor_has() {
    let (one, other) = (NetId::dynamic(1), NetId::dynamic(1 << 40));
    field!(NetId: one, other => NetId::dynamic(0));
    field!(Option<NetId>: Some(one), None, Some(other) => None);
    field!(Box<NetId>: one.into() => NetId::dynamic(0).into());
    field!(Vec<NetId>: vec![one], vec![other, one] => vec![]);
}

#[test]
fn lists_maps_and_sets_replicate_and_hide() {
    field!(Vec<Stats>: vec![stats(1, say("a")); 3], vec![stats(2, Order::Hold)] => vec![]);
    field!(Vec<Vec<u8>>: vec![vec![], vec![1]], vec![vec![]; 3] => vec![]);
    field!(VecDeque<i16>: [-1, 2].into(), [2].into() => [].into());
    field!(BTreeSet<u8>: [1, 2].into(), [2, 3].into() => [].into());
    field!(BTreeMap<u8, Order>: [(1, say("a"))].into(), [(2, Order::Hold)].into() => [].into());
    field!(HashMap<String, u8>: [("a".into(), 1), ("b".into(), 2)].into() => [].into());
}

#[test]
fn bit_sets_replicate_and_hide() {
    field!(BitVec: bitvec![1, 0, 1], bitvec![0; 512], bitvec![1; 20_001] => BitVec::new());
    field!([bool; 70]: [true; 70] => [false; 70]);
}

#[test]
fn boxes_replicate_and_hide() {
    #[derive(Wire, Clone, Debug, PartialEq)]
    enum Tree {
        Leaf(u8),
        Fork(Box<Tree>, Box<Tree>),
    }

    let fork = || Tree::Fork(Tree::Leaf(1).into(), Tree::Leaf(2).into());
    field!(Box<(Vec<u16>, BTreeMap<u8, u8>)>: (vec![1], [(1, 2)].into()).into() => Box::default());
    field!(Box<Stats>: stats(9, say("a")).into(), stats(8, Order::Hold).into() => Box::default());
    field!(Tree: fork(), Tree::Fork(fork().into(), fork().into()) => Tree::Leaf(0));
}

#[test]
fn a_box_of_many_kilobytes_hides_too() {
    field!(Box<[u32; 2000]>: Box::new([7; 2000]) => Box::new([0; 2000]));
}

#[test]
fn serde_values_replicate_and_hide() {
    #[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
    struct Quest {
        name: String,
        steps: Vec<(u32, bool)>,
        reward: Option<f32>,
    }

    let quest = |steps| Quest { name: "Grail".into(), steps: vec![(9, true); steps], reward: None };
    field!(#[wire(serde)] Quest: quest(1), quest(2000), quest(0) => Quest::default());
}

#[test]
fn glam_types_replicate_and_hide() {
    field!(Vec2: Vec2::new(0.1, -7.0), Vec2::X => Vec2::ZERO);
    field!(IVec2: IVec2::MIN, IVec2::ONE => IVec2::ZERO);
    field!(#[wire(step = 0.25)] Vec3: Vec3::new(0.25, -8.0, 1e4), Vec3::Y => Vec3::ZERO);
    field!(#[wire(rotation, bits = 10)] Quat: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) => Quat::IDENTITY);
}

#[test]
fn a_hidden_direction_or_plain_quaternion_is_zero_and_samples_without_a_nan() {
    field!(#[wire(unit, bits = 10)] Vec3: Vec3::NEG_Y => Vec3::ZERO);
    field!(Quat: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) => Quat::from_array([0.0; 4]));
}

#[test]
fn adapted_types_replicate_and_hide() {
    struct Octets;

    impl Adapter<Ipv4Addr> for Octets {
        type Repr = [u8; 4];

        fn to_repr(address: &Ipv4Addr) -> [u8; 4] {
            address.octets()
        }

        fn from_repr(octets: [u8; 4]) -> Result<Ipv4Addr, codec::Problem> {
            Ok(octets.into())
        }
    }

    field!(#[wire(with = Octets)] Ipv4Addr: Ipv4Addr::BROADCAST => Ipv4Addr::UNSPECIFIED);
    field!(#[wire(with = Octets)] Vec<Ipv4Addr>: vec![Ipv4Addr::BROADCAST] => vec![]);
}
