//! Serde values beside the bytes that release 0.1.0 wrote for them. Stored encodings must open in
//! every later release, so a line here may be added but never changed.

use std::{collections::*, fmt::Debug, net::IpAddr, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tickwire_codec::{quantised::*, serde_bits::*, *};

/// A serde field that starts within a byte, and has a neighbour after it.
#[derive(Debug, PartialEq, Wire)]
struct Among<T>(bool, #[wire(serde)] T, u8);

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[track_caller]
fn opens<T: Serialize + DeserializeOwned + Debug + PartialEq>(value: T, alone: &str, among: &str) {
    assert_eq!(from_bytes::<T>(&bytes(alone)).unwrap(), value);
    assert_eq!(decode(&bytes(among)), Ok(Among(true, value, 0xab)));
}

/// The value is also still written in the same bytes.
#[track_caller]
fn pin<T: Serialize + DeserializeOwned + Debug + PartialEq>(value: T, alone: &str, among: &str) {
    assert_eq!(to_vec(&value), Ok(bytes(alone)));
    let holder = Among(true, value, 0xab);
    assert_eq!(encode(&holder), Ok(bytes(among)));
    opens(holder.1, alone, among);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Metres(f32);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    #[serde(alias = "Idle", alias = "Stay")]
    Hold,
    Move(i16, i16),
    #[serde(rename(serialize = "Out", deserialize = "In"))]
    Say {
        #[serde(alias = "words")]
        text: String,
    },
    #[serde(skip)]
    _Local,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stats {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(rename(serialize = "lvl", deserialize = "level"))]
    level: u32,
    #[serde(skip)]
    cache: u8,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    badges: Vec<u8>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Sword { damage: u32 },
}

#[test]
fn the_types_of_serdes_data_model() {
    pin(
        (true, 200u8, -3i8, 300u16, -70_000i32, u64::MAX, 5usize),
        "91fbc912f05b440000ffffffffffffffff17",
        "23f79325e0b7880000feffffffffffffffaf55",
    );
    pin(
        (1u128 << 100, -2i128, 1.5f32, -0.25f64, 'é'),
        "00000000000000000000000010000000feffffffffffffffffffffffffffffff0000c03f000000000000d0bfe90000",
        "01000000000000000000000020000000fcffffffffffffffffffffffffffffff0100807f000000000000a07fd301c02a",
    );
    pin((Marker, (), Metres(2.0), Some(Some(1u8)), None::<u8>), "000000400700", "010000800eb00a");
    pin(
        (String::from("größer"), c"raw".to_owned(), vec![(); 3], [7u16; 2]),
        "116772c3b6c39f65720772617709ef01",
        "236772c3b6c39f65720772617709efad02",
    );
    pin(BTreeMap::from([(2u8, vec![true]), (1, vec![])]), "27600894", "4fc010285701");
    pin(
        (Duration::new(3, 5), IpAddr::from([10, 0, 0, 1]), Ok::<u8, ()>(1), 1..4u32),
        "670505008080103012",
        "cf0a0a0000012160a455",
    );
    pin((NetId::dynamic(5), NetId::in_level(1, 2)), "d65100", "ada3ac02");
    pin(
        (Ranged::<u8, 0, 100>(90), NetQuantize10([0.5f32, -2.0, 30.0]), Half(1.0f32)),
        "5aa5c0095802f000",
        "b54a8113b004e05905",
    );
}

#[test]
fn types_with_attributes() {
    pin(
        [Order::Hold, Order::Move(1, -1), Order::Say { text: "hi".into() }],
        "6194510a6869",
        "c328a3146869ab",
    );
    pin(
        Stats { title: Some("Sir".into()), level: 7, cache: 0, badges: vec![1] },
        "0f536972af0400",
        "1f536972af04ac02",
    );
    pin((None::<Tagged>, Vec::<serde_json::Value>::new(), 9u8), "4602", "8d8455");
}

#[test]
fn hash_tables_in_any_order() {
    opens(
        (0..6u8).map(|key| (key, key % 2 == 0)).collect::<HashMap<_, _>>(),
        "6f804080010a1004",
        "df008100031420b80a",
    );
    opens((0..6u32).collect::<HashSet<_>>(), "6f9c154a02", "df382b94b40a");
}

#[test]
fn a_value_that_starts_with_the_mark_of_the_named_form() {
    opens([0u8, 0, 0, 0x9d, 0xc7, 0x5e, 0xb3, 0xe9], "0000009dc75eb3e9", "0100003a8fbd66d35701");
}

#[test]
fn layouts() {
    #[derive(Serialize, Deserialize)]
    enum Tree {
        Leaf(Metres, Ranged<u8, 0, 9>),
        Fork { branches: BTreeMap<String, Tree> },
    }
    assert_eq!(
        Layout::of::<Among<Tree>>().to_string(),
        "{bool, serde value b0816dc137b1aca6 \"\" with lengths up to 65536, u8}"
    );
    assert_eq!(
        Layout::of::<Among<Stats>>().to_string(),
        "{bool, serde value a88881678decfc7c \"\" with lengths up to 65536, u8}"
    );
}
