//! Types that borrow from the input, which the encoder can read back only with stand-ins.

use std::{borrow::Cow, collections::BTreeMap, fmt::Debug};

use serde::{Deserialize, Deserializer, Serialize};
use tickwire_codec::serde_bits::*;

#[track_caller]
fn arrives<'a, T: Serialize + Deserialize<'a> + Debug + PartialEq>(value: T) -> usize {
    let bytes = to_vec(&value).unwrap().leak();
    assert_eq!(from_bytes::<T>(bytes).unwrap(), value);
    bytes.len()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Channel {
    Team,
    #[serde(skip)]
    _Local,
    All,
    Whisper,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Chat<'a> {
    from: &'a str,
    #[serde(borrow)]
    text: Cow<'a, str>,
    channel: Channel,
}

#[test]
fn borrowed_strings_arrive_in_both_forms() {
    assert_eq!(arrives(Chat { from: "Ada", text: "hi".into(), channel: Channel::Team }), 8);
    arrives(Chat { from: "Ada", text: "hi".into(), channel: Channel::All });
    arrives(BTreeMap::from([("a", Channel::All), ("b", Channel::Team)]));
    assert_eq!(to_vec("hi"), to_vec(&String::from("hi")));
    assert_eq!(to_vec(&[1u8, 2][..]), to_vec(&vec![1u8, 2]));
}

#[test]
fn a_tagged_enum_that_borrows_arrives() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Message<'a> {
        Say { text: &'a str },
    }
    arrives(Message::Say { text: "hi" });
}

#[test]
fn a_type_that_parses_a_borrowed_string_arrives() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Digits(#[serde(deserialize_with = "digits")] String);
    fn digits<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        text.parse::<u64>().map(|_| text.into()).map_err(serde::de::Error::custom)
    }
    arrives((Digits("12".into()), Channel::All));
    crate::attributes::arrives((Digits("12".into()), 5u8));
}

#[test]
fn a_borrowing_type_that_would_not_arrive_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct Unsent<'a> {
        name: &'a str,
        #[serde(skip_serializing)]
        _level: u8,
    }
    #[derive(Serialize, Deserialize)]
    struct Unread<'a> {
        name: &'a str,
        #[serde(skip_deserializing)]
        level: u8,
    }
    assert!(to_vec(&Unsent { name: "Ada", _level: 1 }).is_err());
    assert_eq!(to_vec(&Unread { name: "Ada", level: 9 }).unwrap_err().field(), "level");
}
