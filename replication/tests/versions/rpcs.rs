//! RPCs between two versions.

use tickwire_replication::{harness::*, *};

use crate::game::*;

/// The RPCs that the server has received, and those that the client has.
fn received(harness: &mut Harness, peer: Peer) -> [Vec<Rpc>; 2] {
    harness.run(90);
    let on_server = server_events(harness).into_iter().filter_map(|event| match event {
        ServerEvent::Rpc { rpc, .. } => Some(rpc),
        _ => None,
    });
    let on_client = events(harness, peer).into_iter().filter_map(|event| match event {
        ClientEvent::Rpc { rpc, .. } => Some(rpc),
        _ => None,
    });
    [on_server.collect(), on_client.collect()]
}

#[test]
fn an_old_client_and_a_new_server_read_each_others_rpcs() {
    let (mut harness, peer, id) = meet(&new::protocol(), &old::protocol());
    assert_eq!(harness.server().knows::<new::Emote>(id), Ok(false));
    harness.server_mut().send(id, &new::Emote(1)).unwrap();
    harness
        .server_mut()
        .send(id, &new::Chat { channel: 9, volume: 10, text: "welcome".into() })
        .unwrap();
    harness.client_mut(peer).send(&old::Say { text: "hi".into(), volume: 3 }).unwrap();

    let [on_server, on_client] = received(&mut harness, peer);
    assert_eq!((on_server.len(), on_client.len(), on_client[0].name()), (1, 1, "Say"));
    assert_eq!(on_server[0].read(), Some(new::Chat { channel: 2, volume: 3, text: "hi".into() }));
    assert_eq!(on_client[0].read(), Some(old::Say { text: "welcome".into(), volume: 10 }));
}

#[test]
fn a_new_clients_rpcs_are_held_to_the_old_servers_limits() {
    let (mut harness, peer, _) = meet(&old::protocol(), &new::protocol());
    let client = harness.client_mut(peer);
    let error = client.send(&new::Chat { channel: 0, volume: 4, text: String::new() }).unwrap_err();
    assert_eq!(error.to_string(), "Say.volume: 4 is outside 0..=3");
    assert_eq!(
        (client.server_knows::<new::Emote>(), client.send(&new::Emote(1))),
        (Ok(false), Ok(()))
    );
    client.send(&new::Chat { channel: 0, volume: 3, text: "goodbye".into() }).unwrap();

    let [on_server, _] = received(&mut harness, peer);
    let read: Vec<_> = on_server.iter().map(Rpc::read).collect();
    assert_eq!(read, [Some(old::Say { text: "good".into(), volume: 3 })]);
}

#[test]
fn the_servers_limit_on_an_rpcs_size_holds() {
    let with_size = |bytes| {
        let config = RpcConfig::new().direction(Direction::ToServer).max_size(bytes).name("Blob");
        Protocol::builder().rpc_with::<Vec<u8>>(config).build().unwrap()
    };
    let (mut harness, peer, _) = meet(&with_size(10), &with_size(1000));
    assert!(matches!(
        harness.client_mut(peer).send(&vec![0u8; 50]),
        Err(Error::Limit { max: 10, .. })
    ));
}

#[test]
fn an_rpc_with_a_serde_field_can_gain_others_but_not_a_second_such_field() {
    #[derive(Wire, Debug, PartialEq)]
    struct Order {
        #[wire(serde)]
        path: Vec<String>,
        frame: Frame,
    }
    #[derive(Wire, Debug, PartialEq)]
    #[wire(name = "Order")]
    struct Queued {
        #[wire(default = true)]
        is_queued: bool,
        frame: Frame,
        #[wire(serde)]
        path: Vec<String>,
    }
    #[derive(Wire)]
    #[wire(name = "Order")]
    struct Noted {
        #[wire(serde)]
        path: Vec<String>,
        frame: Frame,
        #[wire(serde, default)]
        note: String,
    }
    fn with<T: Wire + 'static>() -> Protocol {
        Protocol::builder().rpc::<T>(Direction::Both).build().unwrap()
    }

    let (path, frame) = (vec!["north".to_string()], Frame::from(Tick::new(5)));
    let queued = Queued { is_queued: true, frame, path: path.clone() };
    let (mut harness, peer, id) = meet(&with::<Queued>(), &with::<Order>());
    harness.server_mut().send(id, &queued).unwrap();
    harness.client_mut(peer).send(&Order { path: path.clone(), frame }).unwrap();
    let [on_server, on_client] = received(&mut harness, peer);
    assert_eq!(
        (on_server[0].read(), on_client[0].read()),
        (Some(queued), Some(Order { path, frame }))
    );

    assert_eq!(handshake(&with::<Order>(), &with::<Noted>()), None);
    let mismatch = handshake(&with::<Noted>(), &with::<Order>()).unwrap();
    assert_eq!((mismatch.type_name(), mismatch.field()), (Some("Order"), Some("note")));
}
