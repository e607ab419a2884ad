//! References within lists, maps and nested types.

use std::collections::BTreeMap;

use tickwire_replication::*;

use crate::game::*;

#[derive(Wire, Clone)]
enum Slot {
    Empty,
    Full { item: NetId },
}

#[derive(Replicate, Clone, Default)]
struct Bag {
    list: Vec<NetId>,
    keys: BTreeMap<NetId, u8>,
    nested: Vec<Vec<Slot>>,
    boxed: Option<Box<NetId>>,
    #[wire(serde)]
    foreign: Vec<(u8, NetId)>,
}

#[test]
fn a_reference_gets_the_same_events_wherever_it_lies() {
    let bags: [fn(NetId) -> Bag; 6] = [
        |item| Bag { foreign: vec![(1, item)], ..Bag::default() },
        |item| Bag { list: vec![item, item], ..Bag::default() },
        |item| Bag { keys: [(item, 1)].into(), ..Bag::default() },
        |item| Bag { nested: vec![vec![Slot::Empty, Slot::Full { item }]], ..Bag::default() },
        |item| Bag { boxed: Some(Box::new(item)), ..Bag::default() },
        |item| Bag { list: vec![item; 2000], ..Bag::default() },
    ];
    for bag_with in bags {
        let (mut harness, peer, client) = joined(Protocol::builder().actor::<Bag>());
        let server = harness.server_mut();
        let item = server.spawn(Bag::default()).unwrap().id();
        server.set_hidden_from(item, client, true).unwrap();
        let [first, later] =
            [bag_with(item), Bag::default()].map(|bag| server.spawn(bag).unwrap().id());
        harness.run(10);
        harness.server_mut().set(later, &bag_with(item)).unwrap();
        harness.run(10);

        let events_after_hiding = |harness: &mut harness::Harness, hidden| {
            harness.server_mut().set_hidden_from(item, client, hidden).unwrap();
            harness.run(10);
            let about_item = |event| match event {
                ClientEvent::Resolved { id, target, .. } if target == item => Some((id, true)),
                ClientEvent::Unresolved { id, target, .. } if target == item => Some((id, false)),
                _ => None,
            };
            client_events(harness, peer).into_iter().filter_map(about_item).collect::<Vec<_>>()
        };
        assert_eq!(events_after_hiding(&mut harness, false), [(first, true), (later, true)]);
        harness.server_mut().set(first, &Bag::default()).unwrap();
        harness.run(10);
        assert_eq!(events_after_hiding(&mut harness, true), [(later, false)]);
    }
}
