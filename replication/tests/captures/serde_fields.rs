//! A capture that release 0.1.0 wrote of a game with serde fields. Never write it again.

use serde::{Deserialize, Serialize};
use tickwire_replication::{capture::*, *};

use crate::game::{events, open_with};

const FILE: &[u8] = include_bytes!("golden/serde-v1.twc");

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Quest {
    name: String,
    steps: Vec<u32>,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Order {
    #[serde(alias = "Stay")]
    Hold,
    Attack {
        #[serde(alias = "aim")]
        target: u32,
    },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "type")]
enum Item {
    Sword { damage: u32 },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Bag {
    item: Option<Item>,
    gold: u32,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Command(#[wire(serde)] Order);

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Hero {
    #[wire(serde)]
    quest: Quest,
    #[wire(serde)]
    order: Order,
    #[wire(serde)]
    bag: Bag,
    queue: Vec<Command>,
}

fn hero() -> Hero {
    Hero {
        quest: Quest { name: "Grail".into(), steps: vec![3, 500] },
        order: Order::Attack { target: 9 },
        bag: Bag { item: None, gold: 250 },
        queue: vec![Command(Order::Hold)],
    }
}

#[test]
fn serde_fields_and_rpcs_open_as_the_games_types_with_and_without_aliases() {
    let protocol = Protocol::builder().actor::<Hero>().rpc::<Command>(Direction::ToClients);
    let config = PlaybackConfig::new().protocol(&protocol.build().unwrap());
    let mut playback = open_with(FILE, config).unwrap();
    while playback.step().unwrap().is_some() {}
    assert_eq!(playback.client().get::<Hero>(NetId::dynamic(1)), Ok(hero()));
    let rpcs = events(playback.client_mut()).into_iter().filter_map(|event| match event {
        ClientEvent::Rpc { rpc, .. } => rpc.read::<Command>(),
        _ => None,
    });
    assert_eq!(rpcs.collect::<Vec<_>>(), [Command(Order::Attack { target: 4 })]);
}

#[test]
fn a_serde_field_opens_after_it_gained_an_alias_and_not_after_it_changed() {
    fn difference<Q: Serialize + for<'a> Deserialize<'a>>() -> Option<String> {
        let format = codec::serde_bits::Serde::new();
        let schema = Schema::builder("Hero")
            .field(Field::of::<Q, _>("quest", &format))
            .field(Field::of::<Order, _>("order", &format))
            .field(Field::of::<Bag, _>("bag", &format))
            .field(Field::of::<Vec<Command>, _>("queue", &codec::Lossless));
        let types = Protocol::builder().schema(&schema.build().unwrap());
        let protocol = types.rpc::<Command>(Direction::ToClients).build().unwrap();
        open_with(FILE, PlaybackConfig::new().protocol(&protocol)).err().map(|e| e.to_string())
    }
    #[derive(Serialize, Deserialize)]
    struct Aliased {
        #[serde(alias = "label")]
        name: String,
        steps: Vec<u32>,
    }
    #[derive(Serialize, Deserialize)]
    struct Narrower {
        #[serde(alias = "label")]
        name: String,
        steps: Vec<u8>,
    }
    assert_eq!(difference::<Aliased>(), None);
    assert!(difference::<Narrower>().unwrap().contains("`Hero.quest` is [serde value"));
}
