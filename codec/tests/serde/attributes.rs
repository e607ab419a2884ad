//! Under each of serde's attributes, a value arrives as it was sent or is refused.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::Debug,
    net::{IpAddr, SocketAddr},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Value, json};
use tickwire_codec::{quantised::*, serde_bits::*, *};

#[derive(Debug, PartialEq, Wire)]
struct Among<T>(bool, #[wire(serde)] T, u8);

/// Sends the value alone and between two other fields, and returns its size alone.
#[track_caller]
pub fn arrives<T: Serialize + DeserializeOwned + Debug + PartialEq>(value: T) -> usize {
    let bytes = to_vec(&value).unwrap();
    assert_eq!(from_bytes::<T>(&bytes).unwrap(), value);
    let holder = Among(true, value, 0xab);
    assert_eq!(decode(&encode(&holder).unwrap()), Ok(holder));
    bytes.len()
}

#[track_caller]
fn refusal<T: Serialize + DeserializeOwned>(value: T) -> String {
    let error = to_vec(&value).unwrap_err();
    assert_eq!(encode(&Among(true, value, 0)).unwrap_err().problem(), error.problem());
    error.to_string()
}

const CHANGED: &str = "the type's `Deserialize` would read this as another value";

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

fn hundred() -> u8 {
    100
}

fn is_hundred(value: &u8) -> bool {
    *value == 100
}

#[test]
fn a_variant_after_a_skipped_one_arrives() {
    types! {
        enum Order {
            Wait,
            #[serde(skip)]
            Local,
            Hold,
            Attack(u8),
            Flee(u8),
            Go(i8, i8),
            Say { text: String },
        }
    }
    use Order::*;
    assert_eq!(arrives(Wait), 1);
    let orders = [Hold, Attack(1), Flee(2), Go(3, 4), Say { text: "hi".into() }];
    orders.iter().for_each(|order| _ = arrives(order.clone()));
    arrives(BTreeMap::from([(1u8, Some(orders.to_vec()))]));
    assert!(refusal(Local).contains("Order::Local cannot be serialized"));
}

#[test]
fn a_variant_that_only_one_direction_has_is_refused_and_the_others_arrive() {
    types! {
        enum Order {
            #[serde(skip_deserializing)]
            Out,
            #[serde(skip_serializing)]
            In,
            Hold,
            #[serde(other)]
            Unknown,
        }
    }
    arrives([Order::Hold, Order::Unknown]);
    assert_eq!(refusal(Order::Out), format!("Order.Out: {CHANGED}"));
    assert!(refusal(Order::In).contains("cannot be serialized"));
}

#[test]
fn fields_that_are_skipped_under_a_condition_arrive() {
    types! {
        struct Stats {
            #[serde(skip_serializing_if = "Option::is_none")]
            title: Option<String>,
            #[serde(default = "hundred", skip_serializing_if = "is_hundred")]
            health: u8,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            badges: Vec<u8>,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            is_bot: bool,
            gold: u32,
        }
        enum Event {
            Hit {
                #[serde(default = "hundred", skip_serializing_if = "is_hundred")]
                health: u8,
                by: u8,
            },
        }
    }
    let stats = |present: u8| Stats {
        title: (present & 1 != 0).then(|| "Sir".into()),
        health: if present & 2 != 0 { 0 } else { 100 },
        badges: vec![7; usize::from(present & 4 != 0)],
        is_bot: present & 8 != 0,
        gold: 250,
    };
    (0..16).for_each(|present| _ = arrives(stats(present)));
    arrives((0..16).map(stats).collect::<Vec<_>>());
    arrives(Event::Hit { health: 100, by: 3 });
    assert_eq!(arrives(stats(2 | 4)), 5, "a skipped option or flag takes one bit");
}

#[test]
fn a_tuple_that_leaves_a_field_out_is_refused() {
    types! {
        struct Pair(
            #[serde(default = "hundred", skip_serializing_if = "is_hundred")] u8,
            #[serde(default = "hundred", skip_serializing_if = "is_hundred")] u8,
        );
    }
    arrives(Pair(1, 2));
    assert!(refusal(Pair(100, 2)).contains("a tuple lacks a field"));
}

#[test]
fn a_field_that_only_one_direction_has_does_not_shift_the_others() {
    types! {
        struct Unit {
            #[serde(skip_serializing, default = "hundred")]
            unsent: u8,
            #[serde(skip_deserializing)]
            unread: u8,
            #[serde(skip)]
            local: u8,
            health: u8,
        }
        struct Required {
            #[serde(skip_serializing)]
            unsent: bool,
            health: u8,
        }
        #[derive(Default)]
        #[serde(default)]
        struct Flags {
            #[serde(skip_serializing)]
            unsent: bool,
            is_open: bool,
        }
        struct Computed {
            #[serde(skip_deserializing)]
            area: u8,
            side: u8,
        }
    }
    assert!(refusal(Unit { unsent: 100, unread: 9, local: 0, health: 7 }).ends_with(CHANGED));
    arrives(Flags { unsent: false, is_open: true });
    arrives(Computed { area: 0, side: 3 });
    assert_eq!(refusal(Computed { area: 9, side: 3 }), format!("area: {CHANGED}"));
    assert!(refusal(Required { unsent: true, health: 1 }).ends_with("missing field `unsent`"));
    arrives(Unit { unsent: 100, unread: 0, local: 0, health: 7 });
}

types! {
    struct Point {
        x: f32,
        y: f32,
    }
    enum Shape {
        Dot,
        Circle(f64),
        Line(Point, Point),
        Box { size: Point },
    }
    struct Metres(u16);
}

/// Something of every kind that serde's own buffer can hold.
type Sample = (Vec<Shape>, Option<Option<i8>>, BTreeMap<u64, Metres>, char, (), NetId, IpAddr);

fn sample() -> Sample {
    let point = || Point { x: 0.1, y: -2.0 };
    let shapes = [
        Shape::Dot,
        Shape::Circle(0.1),
        Shape::Line(point(), point()),
        Shape::Box { size: point() },
    ];
    let map = [(u64::MAX, Metres(3))].into();
    (shapes.into(), Some(None), map, 'é', (), NetId::in_level(1, 2), [10, 0, 0, 1].into())
}

#[test]
fn tagged_enums_arrive() {
    types! {
        #[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
        enum Internal {
            Empty,
            BigSword { max_damage: u32 },
            At(Point),
            All { sample: Sample, next: Option<Box<Internal>> },
            #[serde(other)]
            Unknown,
        }
        #[serde(tag = "t", content = "c", deny_unknown_fields)]
        enum Adjacent {
            #[serde(skip)]
            Local,
            Empty,
            One(u8),
            Two(u8, String),
            All { sample: Sample },
        }
        #[serde(tag = "type")]
        struct TaggedStruct {
            level: u8,
        }
    }
    arrives(Internal::BigSword { max_damage: 9 });
    arrives([Internal::Empty, Internal::At(Point { x: 1.0, y: 2.0 }), Internal::Unknown]);
    arrives(Internal::All { sample: sample(), next: Some(Internal::Empty.into()) });
    arrives(Cow::<Internal>::Borrowed(&Internal::Empty));
    for value in [Adjacent::Empty, Adjacent::One(1), Adjacent::Two(2, "b".into())] {
        arrives(value);
    }
    arrives(Adjacent::All { sample: sample() });
    arrives(TaggedStruct { level: 3 });
    assert!(refusal(Adjacent::Local).contains("cannot be serialized"));
}

#[test]
fn untagged_enums_arrive() {
    types! {
        #[serde(untagged)]
        enum Label {
            Nothing,
            Number(u32),
            Text(String),
            Pair(bool, i64),
            All { sample: Sample },
        }
        enum Partly {
            Known(u8),
            #[serde(untagged)]
            Other(String),
        }
    }
    let all = Label::All { sample: sample() };
    for label in
        [Label::Nothing, Label::Number(7), Label::Text("7".into()), Label::Pair(true, -1), all]
    {
        arrives(vec![label.clone(); 2]);
        arrives(label);
    }
    arrives([Partly::Known(1), Partly::Other("x".into())]);
}

#[test]
fn an_untagged_variant_that_an_earlier_one_would_take_is_refused() {
    types! {
        #[serde(untagged)]
        enum Amount {
            Small(u8),
            Large(u32),
            Feet(u32),
            Nothing,
            Endless,
        }
    }
    arrives([Amount::Small(7), Amount::Large(700)]);
    assert_eq!(refusal(vec![Amount::Large(7)]), format!("[0]: {CHANGED}"));
    assert_eq!(refusal(Amount::Feet(700)), CHANGED);
    arrives(Amount::Nothing);
    assert_eq!(refusal(Amount::Endless), CHANGED);
}

#[test]
fn flattened_structs_enums_options_and_maps_arrive() {
    types! {
        struct Inner {
            sample: Sample,
            health: Ranged<u8, 0, 100>,
            position: NetQuantize10,
        }
        struct Outer {
            id: u8,
            #[serde(flatten)]
            shape: Shape,
            #[serde(flatten)]
            inner: Inner,
            #[serde(flatten)]
            point: Option<Point>,
            #[serde(flatten)]
            rest: BTreeMap<String, Value>,
        }
    }
    let position = NetQuantize10([0.5, -2.0, 30.0]);
    let inner = Inner { sample: sample(), health: Ranged(90), position };
    let rest = [("extra".into(), json!([1, null]))].into();
    let mut outer = Outer { id: 1, shape: Shape::Circle(2.0), inner, point: None, rest };
    arrives(outer.clone());
    (outer.shape, outer.point) = (Shape::Dot, Some(Point { x: 1.0, y: 2.0 }));
    arrives(outer.clone());

    let mut clashing = outer.clone();
    clashing.rest.insert("id".into(), json!(5));
    assert!(refusal(clashing).ends_with("duplicate field `id`"));
    outer.inner.health = Ranged(140);
    assert!(refusal(outer).ends_with("140 is outside 0..=100"));
}

#[test]
fn any_json_value_arrives() {
    fn any(random: &mut fastrand::Rng, depth: u32) -> Value {
        let len = random.usize(..4);
        match random.u8(..if depth == 0 { 6 } else { 8 }) {
            0 => Value::Null,
            1 => random.bool().into(),
            2 => (random.u64(..) >> random.u32(..64)).into(),
            3 => (random.i64(..) >> random.u32(..64)).into(),
            4 => random.f64().into(),
            5 => "é".repeat(random.usize(..20)).into(),
            6 => (0..len).map(|_| any(random, depth - 1)).collect(),
            _ => (0..len).map(|_| (random.u8(..5).to_string(), any(random, depth - 1))).collect(),
        }
    }
    let mut random = fastrand::Rng::with_seed(3);
    (0..2000).for_each(|_| _ = arrives(any(&mut random, 4)));
}

#[test]
fn names_that_differ_by_direction_arrive_by_position_and_are_refused_by_name() {
    types! {
        #[serde(rename(serialize = "Out", deserialize = "In"), deny_unknown_fields)]
        #[serde(rename_all(serialize = "UPPERCASE", deserialize = "lowercase"))]
        struct Renamed<T> {
            #[serde(alias = "hp")]
            health: u8,
            rest: T,
        }
        struct Crossed<T> {
            #[serde(rename(serialize = "b", deserialize = "a"))]
            a: T,
            #[serde(rename(serialize = "a", deserialize = "b"))]
            b: T,
        }
    }
    assert_eq!(arrives(Renamed { health: 1, rest: Crossed { a: 2u8, b: 3 } }), 3);
    assert!(refusal(Renamed { health: 1, rest: json!(2) }).contains("unknown field `HEALTH`"));
    assert!(refusal(Crossed { a: json!(2), b: json!(5) }).ends_with(CHANGED));
}

#[test]
fn conversions_arrive_unless_they_change_the_value() {
    #[derive(Clone, Debug, PartialEq)]
    struct Foreign(u8, u8);
    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Foreign")]
    struct ForeignShape(u8, u8);
    types! {
        #[serde(transparent)]
        struct Transparent(#[serde(with = "ForeignShape")] Foreign);
        #[serde(try_from = "u8", into = "u8")]
        struct Even(u8);
        #[serde(from = "u16", into = "u16")]
        struct Percent(u16);
    }
    impl TryFrom<u8> for Even {
        type Error = &'static str;
        fn try_from(value: u8) -> Result<Self, Self::Error> {
            value.is_multiple_of(2).then_some(Self(value)).ok_or("it is odd")
        }
    }
    impl From<Even> for u8 {
        fn from(value: Even) -> u8 {
            value.0
        }
    }
    impl From<u16> for Percent {
        fn from(value: u16) -> Self {
            Self(value.min(100))
        }
    }
    impl From<Percent> for u16 {
        fn from(value: Percent) -> u16 {
            value.0
        }
    }
    assert_eq!(arrives((Transparent(Foreign(1, 2)), Even(4), Percent(9))), 4);
    assert!(refusal(Even(3)).ends_with("refuses what its `Serialize` writes: it is odd"));
    assert_eq!(refusal(Percent(140)), CHANGED);
}

#[test]
fn what_a_types_own_arithmetic_loses_is_no_reason_to_refuse_it() {
    fn to_cents<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
        ((value * 100.0) as i32).serialize(serializer)
    }
    fn from_cents<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
        i32::deserialize(deserializer).map(|cents| cents as f32 / 100.0)
    }
    fn to_degrees<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
        value.to_degrees().serialize(serializer)
    }
    fn from_degrees<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
        f32::deserialize(deserializer).map(f32::to_radians)
    }
    types! {
        struct Lossy {
            #[serde(serialize_with = "to_cents", deserialize_with = "from_cents")]
            price: f32,
            #[serde(serialize_with = "to_degrees", deserialize_with = "from_degrees")]
            yaw: f32,
            turn: Rotation<[f32; 4], 6>,
            scale: Fixed<f32, -7, 1000, 27>,
            lost: f32,
        }
    }
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5000 {
        let mut any = || random.f32() * 14.0 - 7.0;
        let turn = Rotation([any(), any(), any(), any()]);
        let sent = Lossy { price: any(), yaw: any(), turn, scale: Fixed(any()), lost: f32::NAN };
        let bytes = to_vec(&sent).unwrap();
        let got: Lossy = from_bytes(&bytes).unwrap();
        assert!((got.price - sent.price).abs() < 0.011 && bytes.len() < 17, "{sent:?}");
    }
}

#[test]
fn types_with_a_human_readable_form_arrive_in_both_forms() {
    let address: SocketAddr = "[::1]:7777".parse().unwrap();
    arrives((address, json!("named"), u128::MAX, c"raw".to_owned()));
    assert_eq!(arrives(IpAddr::from([10, 0, 0, 1])), 5);
}

#[test]
fn a_name_is_spelled_once() {
    types! {
        #[serde(tag = "type")]
        enum Item {
            Potion { restores_health: u8 },
        }
    }
    assert!(arrives(vec![Item::Potion { restores_health: 25 }; 100]) < 700);
}
