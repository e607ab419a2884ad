//! Misuse is a typed error.

use tickwire_replication::*;

use crate::{game::*, rig::*};

#[derive(Replicate, Clone)]
struct Stranger {}

#[derive(Wire)]
struct Whisper;

#[test]
fn a_stale_id_is_an_error_wherever_it_is_used() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.spawn_for(ada, ship(1));
    let shield = rig.add(ship, shield(1));
    rig.catch_up();
    rig.despawn(ship);
    rig.catch_up();

    for id in [ship.id(), shield.id()] {
        let (server, stale) = (rig.server_mut(), Err(Error::UnknownActor(id)));
        assert_eq!(server.add_subobject(id, Marker {}).map(drop), stale);
        assert_eq!(server.subobject::<Shield>(id).map(drop), stale);
        assert_eq!(server.set_audience(id, Audience::OWNER), stale);
        assert_eq!(server.set_field_audience(id, "health", Audience::OWNER), stale);
        assert_eq!(server.multicast(id, &Shot(1)), stale);
        assert_eq!(server.call_owner(id, &Shot(1)), stale);
        assert_eq!(server.despawn(id), stale);

        let client = rig.client_mut(ada);
        assert_eq!(client.call(id, &Shot(1)), stale);
        assert_eq!(client.request(id, "health"), stale);
        assert_eq!(client.subobject::<Shield>(id).map(drop), stale);
        assert_eq!(client.parent(id).map(drop), stale);
    }
}

#[test]
fn a_type_outside_the_protocol_is_an_error() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.spawn(ship(1));
    let results = [
        rig.server_mut().add_subobject(ship, Stranger {}).map(drop),
        rig.server_mut().multicast(ship, &Whisper),
        rig.client_mut(ada).send(&Whisper),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::Unregistered(_)))));
}

#[test]
fn an_rpc_that_cannot_be_made_is_an_error_and_sends_nothing() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let (wild, tame) = (rig.spawn(ship(1)), rig.spawn_for(ada, ship(1)));
    rig.hide(tame, ada, true);
    let (client, server) = (rig.id(ada), rig.server_mut());

    assert_eq!(server.broadcast(&Vote(1)), Err(Error::WrongDirection("Vote".into())));
    assert_eq!(server.call_owner(wild, &Shot(1)), Err(Error::NotOwned(wild.id())));
    assert_eq!(server.call_owner(tame, &Shot(1)), Err(Error::NotRelevant(tame.id(), client)));
    assert!(matches!(server.broadcast(&Chat("x".repeat(70_000))), Err(Error::Limit { .. })));
    assert_eq!(rig.client_mut(ada).send(&Fanfare), Err(Error::WrongDirection("Fanfare".into())));
    assert!(matches!(rig.client_mut(ada).send(&Vote(101)), Err(Error::Encode(_))));

    rig.catch_up();
    assert_eq!((rig.rpcs(ada), rig.server_events()), (vec![], vec![]));
}

#[test]
fn an_rpc_to_or_from_a_client_that_has_left_is_an_error() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let (ship, client) = (rig.spawn_for(ada, ship(1)), rig.id(ada));
    rig.catch_up();
    rig.client_mut(ada).disconnect();
    rig.run(60);

    assert_eq!(rig.client_mut(ada).call(ship, &Shot(1)), Err(Error::NotConnected));
    assert_eq!(rig.server_mut().send(client, &Shot(1)), Err(Error::UnknownClient(client)));
    assert_eq!(rig.server_mut().call_owner(ship, &Shot(1)), Err(Error::NotOwned(ship.id())));
}

#[test]
fn treating_an_object_or_a_field_as_what_it_is_not_is_an_error() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let tank = rig.spawn(Tank::default());
    rig.catch_up();
    let server = rig.server_mut();
    let turret = server.subobject::<Turret>(tank).unwrap();
    let no_field = Err(Error::UnknownField("Tank.wings".into()));

    assert!(matches!(server.despawn(turret), Err(Error::NotAllowed(..))));
    assert!(matches!(server.configure(turret, |config| config), Err(Error::NotAllowed(..))));
    assert!(matches!(server.set_audience(tank, Audience::OWNER), Err(Error::NotAllowed(..))));
    assert!(matches!(server.subobject::<Shield>(tank), Err(Error::NoSubobject(..))));
    assert_eq!(server.set_field_audience(tank, "wings", Audience::OWNER), no_field);

    let client = rig.client_mut(ada);
    assert!(matches!(client.get::<Tank>(turret.id()), Err(Error::WrongType { .. })));
    assert!(matches!(client.request(tank, "fuel"), Err(Error::NotAllowed(..))));
    assert_eq!(client.request(tank, "wings"), no_field);
}
