//! The golden captures, played into types that have gained, lost and renamed fields since.

use serde::{Deserialize, Serialize};
use tickwire_replication::{
    capture::*,
    codec::{Lossless, lanes::Value},
    *,
};

use crate::{
    game::{self, events, open, open_with},
    golden::{CLIENT, FORMS, forms},
};

#[derive(Replicate, Clone, Debug, PartialEq)]
#[wire(alias = "Ship", removed = "plan", removed = "velocity")]
struct Vessel {
    #[wire(alias = "name", max_len = 2)]
    title: String,
    #[wire(default = 100)]
    shield: u8,
    picture: Vec<u16>,
    #[wire(position, step = 0.01)]
    position: [f64; 2],
    target: Option<NetId>,
    #[wire(alias = "ammo", varint)]
    rounds: i32,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
#[wire(removed = "heat")]
struct Turret {
    #[wire(default = vec![1, 2])]
    barrels: Vec<u8>,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Cargo {
    #[wire(alias = "goods", range = 0..=1)]
    crates: Vec<u32>,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Door {
    #[wire(default)]
    is_locked: bool,
    #[wire(alias = "open")]
    is_open: bool,
}

#[derive(Wire, Debug, PartialEq)]
#[wire(alias = "Chat")]
struct Line {
    #[wire(default = "all".into())]
    channel: String,
    #[wire(alias = "0")]
    code: u64,
}

fn later_protocol() -> ProtocolBuilder {
    let types = Protocol::builder().subobject::<Vessel, Turret>().actor::<Cargo>().actor::<Door>();
    types.actor::<game::Ball>().rpc::<Line>(Direction::ToClients)
}

/// Checks each object against what the types that recorded it read, and counts those of each type.
fn compare(then: &Client, now: &Client, counts: &mut [usize; 5]) {
    for id in then.ids() {
        if let Ok(game::Ship { position, ammo, name, target, picture, .. }) = then.get(id) {
            let (position, picture) =
                (position.map(f64::from), picture.into_iter().map(u16::from).collect());
            let rounds = ammo.into();
            assert_eq!(
                now.get(id),
                Ok(Vessel { title: name, shield: 100, picture, position, target, rounds })
            );
            counts[0] += 1;
        } else if then.get::<game::Turret>(id).is_ok() {
            assert_eq!(now.get(id), Ok(Turret { barrels: vec![1, 2] }));
            counts[1] += 1;
        } else if let Ok(game::Cargo { goods }) = then.get(id) {
            assert_eq!(
                now.get(id),
                Ok(Cargo { crates: goods.into_iter().map(u32::from).collect() })
            );
            counts[2] += 1;
        } else if let Ok(game::Door { open }) = then.get(id) {
            assert_eq!(now.get(id), Ok(Door { is_locked: false, is_open: open }));
            counts[3] += 1;
        }
    }
}

fn rpcs<T: Wire + 'static>(client: &mut Client) -> Vec<T> {
    let read = |event| match event {
        ClientEvent::Rpc { rpc, .. } => Some(rpc.read().unwrap()),
        _ => None,
    };
    events(client).into_iter().filter_map(read).collect()
}

#[test]
fn a_clients_view_has_every_state_and_rpc_in_the_later_types() {
    let config = PlaybackConfig::new().protocol(&later_protocol().build().unwrap());
    let (mut then, mut now, mut counts) =
        (open(CLIENT), open_with(CLIENT, config).unwrap(), [0; 5]);
    while then.step().unwrap().and(now.step().unwrap()).is_some() {
        compare(then.client(), now.client(), &mut counts);
        let line = |game::Chat(code)| Line { channel: "all".into(), code: code.into() };
        let expected: Vec<_> = rpcs(then.client_mut()).into_iter().map(line).collect();
        assert_eq!(rpcs::<Line>(now.client_mut()), expected);
        counts[4] += expected.len();
    }
    assert!(counts.iter().all(|&count| count > 3), "{counts:?}");

    let middle = Tick::new(now.ticks().unwrap().end().get() / 2);
    then.seek(middle).and(now.seek(middle)).unwrap();
    compare(then.client(), now.client(), &mut counts);
}

#[test]
fn every_encoding_follows_its_field_to_another_name_and_place() {
    let mut later = Schema::builder("Shapes").alias("Forms").removed("turn");
    later = later.field(Field::of::<u8, _>("added", &Lossless).default_numbers([9]));
    let old = forms().schemas()[0].clone();
    let kept = || old.fields().iter().rev().filter(|field| field.name() != "turn");
    for field in kept() {
        later = later.field(
            Field::new(format!("new {}", field.name()), field.encodings().to_vec())
                .alias(field.name()),
        );
    }
    let protocol = Protocol::builder().schema(&later.build().unwrap()).rpc::<Line>(Direction::Both);
    let [mut then, mut now] = [forms(), protocol.build().unwrap()]
        .map(|protocol| open_with(FORMS, PlaybackConfig::new().protocol(&protocol)).unwrap());
    for _ in 0..5 {
        let [old, new] =
            [&then, &now].map(|it| it.client().get::<Record>(NetId::dynamic(1)).unwrap());
        assert_eq!(new.get("added").unwrap(), [Value::Integer(9)]);
        for name in kept().map(Field::name) {
            let renamed = format!("new {name}");
            assert_eq!((new.get(&renamed), new.parts(&renamed)), (old.get(name), old.parts(name)));
        }
        then.step().and(now.step()).unwrap();
    }
}

#[test]
fn serde_fields_follow_too() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Quest {
        name: String,
        steps: Vec<u32>,
    }
    #[derive(Replicate, Clone, Debug, PartialEq)]
    #[wire(removed = "order", removed = "bag", removed = "queue")]
    struct Hero {
        #[wire(serde, default = Some(4))]
        level: Option<u8>,
        #[wire(serde, alias = "quest")]
        task: Quest,
    }

    let protocol = Protocol::builder().actor::<Hero>().build().unwrap();
    let config = PlaybackConfig::new().protocol(&protocol).allow_differences(true);
    let mut playback = open_with(include_bytes!("golden/serde-v1.twc"), config).unwrap();
    assert!(playback.differences().all(|difference| difference.starts_with("`Command`")));
    while playback.step().unwrap().is_some() {}
    let task = Quest { name: "Grail".into(), steps: vec![3, 500] };
    assert_eq!(playback.client().get(NetId::dynamic(1)), Ok(Hero { level: Some(4), task }));
}

#[test]
fn a_captures_description_says_what_its_playback_does() {
    let recorded = open_with(CLIENT, PlaybackConfig::new()).unwrap();
    let later = later_protocol().build().unwrap();
    let diff = Description::diff(recorded.description(), later.description());
    assert!(diff.old_capture.breaks.is_empty() && diff.old_server.breaks.is_empty(), "{diff}");
    assert_eq!(diff.old_client.breaks[0].type_name(), Some("Turret"), "{diff}");

    for capture in [CLIENT, &game::MATCH.spectators] {
        let recorded = open_with(capture, PlaybackConfig::new()).unwrap();
        let diff = Description::diff(recorded.description(), game::PROTOCOL.description());
        assert!(diff.is_compatible(), "{diff}");
    }
}
