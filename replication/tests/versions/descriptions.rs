//! The saved text of a protocol. Never write the golden files again: a new version of the format adds its own.

use std::{collections::BTreeMap, time::Duration};

use tickwire_replication::{codec::Lossless, transform::Transform3, *};

use crate::game::*;

pub const OLD: &str = include_str!("golden/old-v1.txt");
pub const NEW: &str = include_str!("golden/new-v1.txt");
pub const FORMS: &str = include_str!("golden/forms-v1.txt");

#[derive(Wire, Clone)]
enum Tree {
    #[wire(fallback)]
    Leaf,
    #[wire(removed = "colour")]
    Branch(Vec<(u8, Tree)>, Option<Box<Tree>>),
}

#[derive(Replicate, Clone)]
#[wire(name = "Every \"form\"", removed = "gone")]
struct Forms {
    #[wire(bits = 5, discrete, to = owner | replay)]
    narrow: i32,
    #[wire(varint)]
    varint: u64,
    #[wire(byte_varint, name = "é\\")]
    byte_varint: i16,
    #[wire(range = -1..=2, bits = 1)]
    ends: f32,
    #[wire(range = -1..=2, bits = 7)]
    grid: [f64; 2],
    #[wire(half)]
    half: [f32; 3],
    #[wire(angle, bits = 9)]
    radians: f32,
    #[wire(degrees, bits = 8)]
    degrees: [f32; 3],
    #[wire(rotation, bits = 10)]
    rotation: glam::Quat,
    quaternion: glam::Quat,
    #[wire(unit, bits = 8)]
    unit: [f32; 3],
    tuple: (char, f64, NetId, Ramp),
    bytes: Vec<u8>,
    map: BTreeMap<String, std::collections::BTreeSet<i8>>,
    bits: (bitvec::vec::BitVec<u8>, bitvec::array::BitArray<[u8; 2]>),
    #[wire(serde)]
    opaque: Vec<u32>,
    tree: Tree,
}

struct Silent;

impl Section for Silent {
    fn is_due(&self, _: Time) -> bool {
        false
    }

    fn write(&mut self, _: Offer, _: &mut codec::BitWriter<'_>) {}

    fn sent(&mut self, _: Time, _: PacketNumber) {}

    fn settle(&mut self, _: PacketNumber, _: bool) {}

    fn stage(&mut self, _: Tick, _: &mut codec::BitReader<'_>) -> Result<(), codec::DecodeError> {
        Ok(())
    }

    fn commit(&mut self, _: Time) {}
}

pub fn forms() -> Protocol {
    let encodings =
        Field::of::<(Option<u8>, String, [f32; 2]), _>("", &Lossless).encodings().to_vec();
    let script = Schema::builder("Script").field(Field::new("lanes", encodings)).build().unwrap();
    let shots =
        RpcConfig::new().direction(Direction::ToServer).unreliable().max_size(99).name("Shot");
    Protocol::builder()
        .tick_rate(29.97)
        .actor_with::<Forms>(Smoothing::new().blend_back(Duration::from_millis(80)))
        .actor::<Transform3>()
        .schema(&script)
        .rpc_with::<(Frame, Tree)>(shots)
        .rpc::<Tree>(Direction::ToClients)
        .section("moves", "version 1\nspeed: 4", || Silent, || Silent)
        .build()
        .unwrap()
}

#[test]
fn the_first_version_is_read_whole_and_is_what_this_release_writes() {
    for (text, protocol) in [(OLD, old::protocol()), (NEW, new::protocol()), (FORMS, forms())] {
        let saved: Description = text.parse().unwrap();
        assert_eq!(saved.to_string(), text);
        assert_eq!(protocol.description().to_string(), text);
        let diff = Description::diff(&saved, protocol.description());
        assert!(diff.is_compatible() && diff.old_client.works.is_empty(), "{diff}");
    }
}

#[test]
fn a_client_builds_the_very_encodings_that_its_server_has_from_the_description() {
    #[derive(Replicate, Clone)]
    #[wire(optional)]
    struct Extra;

    let schemas = forms().schemas().to_vec();
    let builder = schemas.iter().fold(Protocol::builder(), ProtocolBuilder::schema);
    let [server, client] =
        [builder.clone().actor::<Extra>(), builder].map(|it| it.build().unwrap());
    let (mut harness, peer, _) = meet(&server, &client);
    for schema in &schemas {
        let mut record = Record::new(schema);
        for (lane, value) in record.values_mut().iter_mut().enumerate() {
            *value = codec::lanes::Value::Real((lane % 2) as f64);
        }
        let actor = harness.server_mut().spawn(record).unwrap();
        let (same, _) = join(&mut harness, &server, bad_link());
        assert!(harness.settle(300));
        assert_eq!(harness.client(peer).get(actor), harness.client(same).get(actor));
    }
}

#[test]
fn a_file_as_an_editor_saves_it_is_the_same_description() {
    let saved = format!("\u{feff}{}\r\n", FORMS.replace('\n', " \r\n").replace("  ", "\t"));
    assert_eq!(saved.parse::<Description>().unwrap().to_string(), FORMS);
}

#[test]
fn a_text_that_is_cut_off_or_newer_or_wrong_is_refused_with_its_line() {
    let error = |text: &str| text.parse::<Description>().unwrap_err().to_string();
    for (at, _) in NEW.trim_end().char_indices() {
        assert!(error(&NEW[..at]).starts_with("line "));
    }
    let newer = OLD.replace("protocol 1", "protocol 2");
    assert_eq!(
        error(&newer),
        "line 1 of the description: version 2 needs a newer release of tickwire"
    );
    let line = OLD.lines().position(|line| line.contains("open: bool")).unwrap() + 1;
    let wrong = OLD.replace("open: bool", "open: boolean");
    assert_eq!(
        error(&wrong),
        format!("line {line} of the description: expected an encoding before `boolean`")
    );
}

#[test]
fn the_diff_says_for_each_direction_what_works_and_what_breaks() {
    let narrow = OLD.replace("hp: 0..=100 in u8", "hp: 0..=100 in i8");
    let diff = Description::diff(&narrow.parse().unwrap(), &NEW.parse().unwrap());
    let counts =
        [&diff.old_client, &diff.old_server, &diff.old_capture].map(|way| way.breaks.len());
    assert_eq!((counts, diff.is_compatible()), ([1, 0, 0], false));
    for line in [
        "An old client with a new server: BREAKS",
        "  breaks  `Ship.hp` is [0..=200] on the server, but [0..=100 in i8] on the client: the reader's",
        "  works   `Ship.gait.Sprint` is [a variant] on the server, and [read as `Walk`] on the client",
        "A new client with an old server: works",
        "  works   `Boat.shield` is [missing] in the capture, and [u16] in the game",
    ] {
        assert!(diff.to_string().contains(line), "{diff}");
    }
}
