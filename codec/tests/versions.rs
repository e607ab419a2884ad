//! Values that another version of their type wrote, read with the description that was stored beside them.

use std::collections::{BTreeMap, BTreeSet};

use tickwire_codec::*;

/// Never write this file again: a new version of the format adds its own.
const DESCRIPTION: &str = include_str!("golden/layout-v1.txt");
const BYTES: &[u8] = &[
    232, 143, 7, 108, 111, 111, 107, 32, 117, 112, 78, 0, 120, 1, 0, 228, 12, 65, 100, 97, 32, 76,
    111, 118, 101, 108, 97, 99, 101, 79, 0, 2, 17, 12, 88, 18, 103, 97, 116, 101, 5, 0, 255,
];

fn read<Old: Wire, New: Wire>(value: &Old) -> Result<New, String> {
    let layout = Layout::from_description(&Layout::of::<Old>().to_description()).unwrap();
    let decoder = Decoder::new(&layout).map_err(|difference| difference.to_string())?;
    decoder.decode(&encode(value).unwrap()).map_err(|error| error.to_string())
}

#[derive(Wire)]
enum OldQuest {
    Done,
    Open { step: u8 },
    Failed,
}

#[derive(Wire)]
struct OldSave {
    #[wire(range = 0..=1000)]
    gold: u16,
    #[wire(default)]
    hints: Vec<String>,
    #[wire(step = 0.125)]
    place: [f32; 3],
    #[wire(max_len = 32)]
    name: String,
    cheats: bool,
    quests: BTreeMap<u8, OldQuest>,
    #[wire(serde)]
    keys: Vec<String>,
    map: Vec<u8>,
}

fn old_save() -> OldSave {
    OldSave {
        gold: 1000,
        hints: vec!["look up".into()],
        place: [0.125, -3.0, 800.0],
        name: "Ada Lovelace".into(),
        cheats: true,
        quests: [(1, OldQuest::Done), (2, OldQuest::Open { step: 4 }), (3, OldQuest::Failed)]
            .into(),
        keys: vec!["gate".into()],
        map: vec![0, 255],
    }
}

#[derive(Wire, Debug, PartialEq)]
enum Quest {
    Open {
        #[wire(default = "main".into())]
        line: String,
        step: i16,
    },
    #[wire(alias = "Done", alias = "Failed")]
    Closed,
}

#[derive(Wire, Debug, PartialEq)]
#[wire(removed = "cheats")]
struct Save {
    #[wire(serde)]
    keys: Vec<String>,
    #[wire(max_len = 4)]
    name: String,
    #[wire(default = 3)]
    lives: u8,
    #[wire(alias = "gold", range = 0..=10)]
    coins: u32,
    quests: BTreeMap<u64, Quest>,
    place: [f64; 3],
    #[wire(serde, default = Some(7))]
    seed: Option<u32>,
    map: Vec<u16>,
}

fn save() -> Save {
    let open = Quest::Open { line: "main".into(), step: 4 };
    Save {
        keys: vec!["gate".into()],
        name: "Ada Lovelace".into(),
        lives: 3,
        coins: 1000,
        quests: [(1, Quest::Closed), (2, open), (3, Quest::Closed)].into(),
        place: [0.125, -3.0, 800.0],
        seed: Some(7),
        map: vec![0, 255],
    }
}

#[test]
fn a_save_of_the_first_version_opens_in_a_type_that_has_changed_in_every_allowed_way() {
    let decoder = Decoder::new(&Layout::from_description(DESCRIPTION).unwrap()).unwrap();
    assert_eq!(decoder.decode(BYTES), Ok(save()));
    assert_eq!(Layout::of::<OldSave>().to_description(), DESCRIPTION);
    assert_eq!(encode(&old_save()).unwrap(), BYTES);
}

#[test]
fn numbers_keep_the_writers_value_in_any_encoding_whose_type_holds_it() {
    #[derive(Wire)]
    struct Old(
        #[wire(varint)] u64,
        #[wire(byte_varint)] i64,
        #[wire(bits = 3)] i8,
        #[wire(half)] [f32; 5],
        #[wire(degrees, bits = 4)] f32,
        #[wire(rotation, bits = 9)] [f32; 4],
        #[wire(unit, bits = 9)] [f32; 2],
        f32,
        (char, NetId, BTreeSet<u8>),
    );
    #[derive(Wire, Debug, PartialEq)]
    struct New(
        #[wire(bits = 1)] u64,
        #[wire(range = 0..=1)] i64,
        i32,
        #[wire(step = 10)] [f64; 5],
        #[wire(degrees, bits = 1)] f32,
        #[wire(rotation, bits = 4)] [f32; 4],
        #[wire(unit, bits = 4)] [f32; 2],
        #[wire(half)] f32,
        (char, NetId, BTreeSet<i16>),
    );
    let (id, turn) = (NetId::in_level(1, 2), [0.0, 0.0, 1.0, 0.0]);
    let old =
        Old(u64::MAX, i64::MIN, -4, [0.5; 5], 22.5, turn, [0.0, -1.0], 1e30, ('é', id, [9].into()));
    let new =
        New(u64::MAX, i64::MIN, -4, [0.5; 5], 22.5, turn, [0.0, -1.0], 1e30, ('é', id, [9].into()));
    assert_eq!(read(&old), Ok(new));
}

#[test]
fn a_recursive_type_changes_at_every_level() {
    #[derive(Wire)]
    struct Old {
        children: Vec<(bool, Old)>,
        size: u8,
    }
    #[derive(Wire, Debug, PartialEq)]
    struct New {
        size: u16,
        #[wire(default = true)]
        is_new: bool,
        children: Vec<(bool, Box<New>)>,
    }
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for size in 0..30 {
        old = vec![(true, Old { children: old, size })];
        new = vec![(true, Box::new(New { size: size.into(), is_new: true, children: new }))];
    }
    assert_eq!(read(&old), Ok(new));
}

#[test]
fn a_variant_falls_back_by_the_writers_word_or_else_by_the_readers() {
    #[derive(Wire)]
    enum New {
        #[wire(fallback = Whisper)]
        Mumble(String),
        #[wire(fallback = Say)]
        Whisper(String, u8),
        Wave(u8),
        Say(String),
    }
    #[derive(Wire, Debug, PartialEq)]
    enum Old {
        Say(String),
        #[wire(fallback)]
        Unknown,
    }
    let (said, text) = (|| Old::Say("hi".into()), || "hi".to_string());
    let new = [New::Mumble(text()), New::Whisper(text(), 1), New::Wave(1), New::Say(text())];
    assert_eq!(read(&new), Ok([said(), said(), Old::Unknown, said()]));
}

#[test]
fn a_hand_written_type_is_read_by_its_own_code_even_if_it_borrows_a_layout() {
    #[derive(Debug, PartialEq)]
    struct Flipped(u8);
    impl Wire for Flipped {
        fn write_wire(
            &self,
            format: &Lossless,
            writer: &mut BitWriter<'_>,
        ) -> Result<(), EncodeError> {
            (!self.0).write_wire(format, writer)
        }

        fn read_wire(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            u8::read_wire(format, reader).map(|byte| Self(!byte))
        }

        fn wire_layout(format: &Lossless, nesting: &mut Nesting) -> Layout {
            u8::wire_layout(format, nesting)
        }
    }
    #[derive(Wire, Debug, PartialEq)]
    struct Holder<T, N>(N, Vec<(T, u8)>);

    let old = Holder(1u8, vec![(Flipped(5), 6)]);
    assert_eq!(read(&old), Ok(Holder(1u16, vec![(Flipped(5), 6)])));
    let changed = read::<_, Holder<u16, u8>>(&old).unwrap_err();
    assert!(
        changed.contains("what holds a serde or hand-written value cannot change"),
        "{changed}"
    );
}

#[test]
fn a_type_that_holds_itself_through_a_hand_written_one_cannot_change() {
    #[derive(Debug, PartialEq)]
    struct Shared<T>(Box<T>);
    impl<T: Wire> Wire for Shared<T> {
        fn write_wire(
            &self,
            format: &Lossless,
            writer: &mut BitWriter<'_>,
        ) -> Result<(), EncodeError> {
            self.0.write_wire(format, writer)
        }

        fn read_wire(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Box::read_wire(format, reader).map(Self)
        }

        fn wire_layout(format: &Lossless, nesting: &mut Nesting) -> Layout {
            T::wire_layout(format, nesting)
        }
    }
    #[derive(Wire, Debug, PartialEq)]
    struct Node<N>(N, Option<Shared<Node<N>>>);

    let old = || Node(1u8, Some(Shared(Box::new(Node(2, None)))));
    assert_eq!(read(&old()), Ok(old()));
    assert_eq!(read(&Shared(Box::new(old()))), Ok(Shared(Box::new(old()))));
    assert!(read::<_, Node<u16>>(&old()).unwrap_err().contains("cannot change"));
}

#[test]
fn an_undeclared_change_is_refused_by_field_with_the_attribute_that_would_allow_it() {
    #[derive(Wire, Debug)]
    struct Old {
        quest: Option<u16>,
    }
    #[derive(Wire, Debug)]
    struct Narrow {
        quest: Option<u8>,
    }
    #[derive(Wire, Debug)]
    struct Renamed {
        task: Option<u16>,
    }
    let old = Old { quest: None };
    assert_eq!(
        read::<_, Renamed>(&old).unwrap_err(),
        "`task` is [missing] in the data, but [optional u16] in the type: give it `#[wire(default)]`, \
        or `#[wire(alias = \"..\")]` if it was renamed"
    );
    let differences = Layout::of::<Narrow>().differences_from(&Layout::of::<Old>());
    assert!(matches!(&differences[..], [one] if one.breaks() && one.field() == "quest"));
    assert!(
        read::<_, Quest>(&Quest::Closed).is_ok() && read::<_, OldQuest>(&Quest::Closed).is_err()
    );
}

#[test]
fn damaged_bytes_are_an_error_by_the_writers_own_limits() {
    let decoder = Decoder::<Save>::new(&Layout::of::<OldSave>()).unwrap();
    assert!((0..BYTES.len()).all(|len| decoder.decode(&BYTES[..len]).is_err()));
    assert!(decoder.decode(&[BYTES, &[0]].concat()).is_err());
    let error = decoder.decode(&[&[0xff], &BYTES[1..]].concat()).unwrap_err();
    assert_eq!(error.to_string(), "coins: 1023 is outside 0..=1000 (at bit 0)");
}

#[test]
fn a_description_cannot_make_decoding_go_on_for_ever() {
    #[derive(Wire, Debug)]
    struct Empty {}
    for layout in ["[[{}; 4000000000]; 4000000000]", "{a: boxed the type 1 out}"] {
        let text = format!("tickwire layout 1 {{x (default []): {layout}}} end");
        let decoder = Decoder::<Empty>::new(&Layout::from_description(&text).unwrap()).unwrap();
        assert!(decoder.decode(&[]).is_err());
    }
}
