//! Serde types whose attributes need more than positions, as replicated fields.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tickwire_replication::{harness::*, *};

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "type")]
enum Item {
    Sword { damage: u32 },
    Potion { heals: u32 },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Stats {
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    scores: HashMap<u32, u32>,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Hero {
    #[wire(serde)]
    item: Item,
    #[wire(serde)]
    stats: Stats,
    #[wire(serde, to = owner)]
    secret: Option<Item>,
}

fn hero(item: Item) -> Hero {
    let scores = (0..20).map(|player| (player, player * 100)).collect();
    Hero { item, stats: Stats { title: None, scores }, secret: None }
}

#[test]
fn tagged_and_sparse_values_arrive_and_an_equal_map_is_no_change() {
    let protocol = Protocol::builder().actor::<Hero>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let actor = harness.server_mut().spawn(hero(Item::Sword { damage: 3 })).unwrap();
    harness.run(30);
    assert_eq!(harness.client(peer).get(actor), Ok(hero(Item::Sword { damage: 3 })));

    for _ in 0..30 {
        let secret = Some(Item::Sword { damage: 9 });
        let rebuilt = Hero { secret, ..hero(Item::Potion { heals: 25 }) };
        harness.server_mut().set(actor, &rebuilt).unwrap();
        harness.tick();
    }
    assert_eq!(harness.client(peer).get(actor), Ok(hero(Item::Potion { heals: 25 })));
    let events = std::iter::from_fn(|| harness.client_mut(peer).poll_event());
    assert_eq!(events.filter(|event| matches!(event, ClientEvent::Changed { .. })).count(), 1);
}

#[test]
fn ends_that_differ_only_in_aliases_connect() {
    macro_rules! game {
        ($game:ident $(, $alias:meta)?) => {
            mod $game {
                use super::*;

                #[derive(Serialize, Deserialize, Clone)]
                pub enum Order {
                    $(#[$alias])?
                    Hold,
                    Attack { $(#[$alias])? target: u32 },
                }

                #[derive(Replicate, Clone)]
                pub struct Unit {
                    #[wire(serde)]
                    pub order: Order,
                }

                #[derive(Wire)]
                struct Command(#[wire(serde)] Order);

                pub fn protocol() -> Protocol {
                    let types = Protocol::builder().actor::<Unit>();
                    types.rpc::<Command>(Direction::ToServer).build().unwrap()
                }
            }
        };
    }
    game!(old);
    game!(new, serde(alias = "other"));

    let mut harness = Harness::new(Server::new(&old::protocol()), 1);
    let client = Client::new(harness.now(), &new::protocol(), ClientConfig::new()).unwrap();
    let peer = harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
    harness.run(10);
    let client = harness.client_id(peer).expect("the handshake found a difference");
    harness.server_mut().accept(client).unwrap();
    let order = old::Order::Attack { target: 9 };
    let unit = harness.server_mut().spawn(old::Unit { order }).unwrap();
    harness.run(30);
    let found = harness.client(peer).get::<new::Unit>(NetId::from(unit)).unwrap();
    assert!(matches!(found.order, new::Order::Attack { target: 9 }));
}
