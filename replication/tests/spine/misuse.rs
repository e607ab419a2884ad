//! What the game is told when it asks for the impossible.

use std::fmt::{Debug, Display};

use tickwire_replication::{codec::Lossless, *};

use crate::{game::*, pair::Pair};

#[track_caller]
fn assert_fails(result: Result<impl Debug, impl Display>, words: &str) {
    match result {
        Ok(value) => panic!("expected `{words}`, but got {value:?}"),
        Err(error) => assert!(error.to_string().contains(words), "{error}"),
    }
}

// These fit in an engine's resources, or the tests do not compile.
const _: fn() = || {
    fn shared<T: Send + Sync>() {}
    shared::<(Server, Client, Protocol, Record, Error, PacketError, ServerEvent, ClientEvent)>();
};

#[test]
fn a_schema_that_makes_no_sense_names_its_field() {
    let vector = |name: &str| Field::of::<[f32; 3], _>(name, &Lossless);
    let byte = |name: &str| Field::of::<u8, _>(name, &Lossless);
    for (first, second, words) in [
        (byte("a"), byte("a"), "T.a: two fields"),
        (byte("a"), byte(""), "a name is 1 to"),
        (byte("a").position(), byte("b"), "T.a: a position is"),
        (vector("a").position(), vector("b").position(), "T.b: another field"),
        (vector("a").rate("c"), vector("b"), "T.a: its rate `c` is not"),
        (vector("a").rate("b"), vector("b").rate("a"), "T.a: its rates form a loop"),
        (vector("a").rate("b"), byte("b"), "T.a: its rate `b` must be"),
    ] {
        assert_fails(Schema::builder("T").field(first).field(second).build(), words);
    }
}

#[test]
fn a_protocol_needs_a_tick_rate_and_distinct_names() {
    for rate in [0.0, 1001.0, f64::NAN] {
        assert_fails(Protocol::builder().tick_rate(rate).build(), "outside 1..=1000");
    }
    let namesake = Schema::builder("Ship").build().unwrap();
    assert_fails(Protocol::builder().actor::<Ship>().schema(&namesake).build(), "Ship: two types");
}

#[test]
fn an_actor_must_exist_and_be_of_its_type() {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(Ship::default()).unwrap();
    pair.tick();
    assert_fails(pair.server.get_mut::<Chart>(ship.id()), "is a `Ship`");
    assert_fails(pair.client.get::<Chart>(ship.id()), "is a `Ship`");
    assert_eq!(pair.client.downcast::<Chart>(ship.id()), None);

    pair.server.despawn(ship).unwrap();
    assert_ne!(pair.server.spawn(Ship::default()), Ok(ship));
    pair.tick();
    let gone = Error::UnknownActor(ship.id());
    assert_eq!(pair.server.despawn(ship), Err(gone.clone()));
    assert_eq!(pair.server.set(ship, &Ship::default()), Err(gone.clone()));
    assert_eq!(pair.client.get(ship), Err(gone));
}

#[test]
fn a_value_must_fit_the_protocol() {
    let mut server = Server::new(&Protocol::builder().actor::<Marker>().build().unwrap());
    let mut record = Record::new(protocol().schema("Ship").unwrap());
    assert_fails(server.spawn(Ship::default()), "Ship` is not part of the protocol");
    assert_fails(server.spawn(record.clone()), "`Ship` is not part of the protocol");
    assert_fails(record.set("fuel", [1]), "`Ship.fuel` is not a field");
    assert_fails(record.set("position", [1.0]), "`Ship.position` takes 2 values, not 1");
}

#[test]
fn a_setting_past_its_limit_names_the_limit() {
    let mut server = Server::new(&protocol());
    let mut open = |config| server.open(Time::ZERO, config);
    assert_fails(open(ConnectionConfig::new().budget(11)), "the budget: 11 is outside 12..");
    assert_fails(open(ConnectionConfig::new().packet_size(1 << 20)), "the packet size");
    let config = ClientConfig::new().login(vec![0; limits::MAX_LOGIN + 1]);
    assert_fails(Client::new(Time::ZERO, &protocol(), config), "the login's length");
}

#[test]
fn a_client_is_decided_on_once() {
    let mut pair = Pair::joined();
    let client = pair.client_id();
    assert_eq!(pair.server.accept(client), Ok(true));
    assert_eq!(pair.server.refuse(client, ""), Err(Error::NotWaiting(client)));
    pair.server.kick(client, "").unwrap();
    assert_eq!(pair.server.kick(client, ""), Err(Error::UnknownClient(client)));
}

#[test]
fn the_largest_settings_mean_no_limit() {
    let forever = std::time::Duration::MAX;
    let config = ConnectionConfig::new().budget(usize::MAX).timeout(forever);
    let mut harness = harness::Harness::new(Server::new(&protocol()), 1);
    let client = ClientConfig::new().connection(config.clone()).history(forever);
    let peer = harness.join_with(client, config, bad_link()).unwrap();
    let mut fleet = Fleet::launch(harness.server_mut(), 3);
    fleet.run(&mut harness, 50);
    fleet.assert_converges(&mut harness, peer);
}
