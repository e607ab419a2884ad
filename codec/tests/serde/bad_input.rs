//! The named form's bytes, and what its decoder refuses.

use std::{cell::Cell, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickwire_codec::{quantised::Ranged, serde_bits::*, *};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Item<H, L> {
    Potion { heals: H, list: L },
}

#[derive(Debug, Wire)]
struct Short<T>(#[wire(serde, max_len = 8)] T);

/// The mark, and then these fields of `(value, width)`.
fn named(fields: impl IntoIterator<Item = (u64, u32)>) -> Vec<u8> {
    let mut bytes = vec![0, 0, 0, 0x9d, 0xc7, 0x5e, 0xb3, 0xe9];
    let mut writer = BitWriter::appending(&mut bytes);
    fields.into_iter().for_each(|(value, width)| writer.write_bits(value, width));
    writer.finish().unwrap();
    bytes
}

#[test]
fn ranges_and_lengths_hold_in_the_named_form() {
    let sent = |heals: i64, len| to_vec(&Item::Potion { heals, list: vec![0u8; len] }).unwrap();
    let read = |bytes: &[u8]| decode::<Short<Item<Ranged<u8, 0, 100>, Vec<u8>>>>(bytes);
    assert!(read(&sent(100, 8)).is_ok());
    assert!(read(&sent(140, 8)).unwrap_err().to_string().contains("140 is outside 0..=100"));
    assert!(matches!(read(&sent(1, 9)).unwrap_err().problem(), Problem::TooLong { len: 9, .. }));
    let as_tuple = to_vec(&Item::Potion { heals: 1i64, list: [0u8; 9] }).unwrap();
    assert!(matches!(read(&as_tuple).unwrap_err().problem(), Problem::TooLong { len: 9, .. }));

    let bytes = to_vec(&(json!(1), 140i64, [0u8; 9])).unwrap();
    assert!(from_bytes::<(Value, Ranged<u8, 0, 140>, Vec<u8>)>(&bytes).is_ok());
    assert!(from_bytes::<(Value, Ranged<u8, 0, 100>, Vec<u8>)>(&bytes).is_err());
    let limited =
        Serde::new().max_len(8).read::<(Value, i64, Vec<u8>)>(&mut BitReader::new(&bytes));
    assert!(limited.is_err());
}

#[test]
fn endless_nesting_and_unknown_strings_and_kinds_are_refused() {
    #[derive(Debug, Deserialize)]
    struct Chain(#[expect(dead_code)] Option<Box<Chain>>);
    let refusal =
        |bytes: Vec<u8>| from_bytes::<BTreeMap<u8, Value>>(&bytes).unwrap_err().to_string();
    assert!(refusal(named(vec![(2, 5); 100_000])).contains("nested more than 64 deep"));
    assert!(refusal(named([(3, 5), (1, 1), (1, 5)])).contains("no such string"));
    assert!(refusal(named([(31, 5)])).contains("no kind of value 31"));
    assert!(from_bytes::<Chain>(&named([(11, 5), (1, 1)])).is_err());

    let deep = (0..64).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(from_bytes(&to_vec(&deep).unwrap()).as_ref(), Ok(&deep));
    assert_eq!(to_vec(&json!([deep])).unwrap_err().problem(), &Problem::TooDeep(MAX_DEPTH));
}

#[test]
fn damaged_bytes_give_an_error_or_a_value_that_can_be_sent_on() {
    type Message = (Value, Option<Item<f32, BTreeMap<String, char>>>, Result<(u8, i128), ()>);
    let item = Item::Potion { heals: 1.5, list: [("type".into(), 'x')].into() };
    let message: Message = (json!({"a": [1, -2, "a", null]}), Some(item), Ok((1, 2)));
    let (whole, mut random) = (to_vec(&message).unwrap(), fastrand::Rng::with_seed(9));
    for len in 0..whole.len() {
        assert!(from_bytes::<Message>(&whole[..len]).is_err());
    }
    for _ in 0..20_000 {
        let mut bytes = whole.clone();
        (0..2).for_each(|_| bytes[random.usize(8..whole.len())] ^= 1 << random.u8(..8));
        if let Ok(found) = from_bytes::<Message>(&bytes) {
            let again = to_vec(&found).unwrap();
            assert_eq!(to_vec(&from_bytes::<Message>(&again).unwrap()), Ok(again));
        }
    }
}

#[test]
fn a_value_whose_own_bits_are_a_named_form_arrives() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Default)]
    #[serde(default)]
    struct Key {
        bytes: [u8; 10],
    }
    let struct_of_no_fields = named([(8, 5), (1, 5)]);
    assert_eq!(from_bytes(&struct_of_no_fields), Ok(Key::default()));
    crate::attributes::arrives(Key { bytes: struct_of_no_fields.try_into().unwrap() });
}

#[test]
fn a_recursive_untagged_enum_is_refused_before_serde_backtracks_through_deep_input() {
    thread_local!(static LEAVES_TRIED: Cell<u32> = const { Cell::new(0) });
    fn counted<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
        LEAVES_TRIED.set(LEAVES_TRIED.get() + 1);
        u8::deserialize(deserializer)
    }
    /// To read `Second`, serde reads the inner value for `First`, fails, and reads it again.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Chain {
        First(Box<Chain>, char),
        Second(Box<Chain>, bool),
        Leaf(#[serde(deserialize_with = "counted")] u8),
    }
    #[derive(Debug, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        _rest: BTreeMap<String, Chain>,
    }
    let as_json = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner, true]));
    let chain =
        |depth| (0..depth).fold(Chain::Leaf(1), |inner, _| Chain::Second(inner.into(), true));
    let too_deep = Problem::TooDeep(12);

    let bytes = to_vec(&as_json(16)).unwrap();
    let refusal = from_bytes::<Chain>(&bytes).err();
    assert!(LEAVES_TRIED.get() <= 1, "{} leaves were tried", LEAVES_TRIED.get());
    assert_eq!(refusal.unwrap().problem(), &too_deep);

    let bytes = to_vec(&json!({"type": "Potion", "heals": as_json(60), "list": 0})).unwrap();
    assert_eq!(from_bytes::<Item<Chain, u8>>(&bytes).unwrap_err().problem(), &too_deep);
    assert_eq!(from_bytes::<Flattened>(&bytes).unwrap_err().problem(), &too_deep);

    crate::attributes::arrives(chain(12));
    assert_eq!(to_vec(&chain(13)).unwrap_err().problem(), &too_deep);
}
