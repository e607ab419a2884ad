//! Objects that a client writes for a server of another version.

use tickwire_replication::{harness::*, *};

use crate::game::*;

fn grant<T: State>(server: &Protocol, client: &Protocol, value: T) -> (Harness, Peer, NetId) {
    let (mut harness, peer, id) = meet(server, client);
    let actor = harness.server_mut().spawn_with(value, |actor| actor.owner(id)).unwrap();
    harness.server_mut().set_authority(actor, Authority::TrustedOwner).unwrap();
    assert!(harness.settle(300));
    (harness, peer, actor.id())
}

#[test]
fn an_old_client_leaves_the_fields_that_it_lacks_as_the_server_has_them() {
    let gait = new::Gait::Walk { speed: 1.0, is_loud: false };
    let ship = new::Ship { shield: 900, health: 180, secret: 5, gait, ..new::Ship::default() };
    let (mut harness, peer, id) = grant(&new::protocol(), &old::protocol(), ship.clone());
    let mut boat: old::Boat = harness.client(peer).get(id).unwrap();
    (boat.position, boat.fuel, boat.gait) = ([3.125, 0.0], 1, old::Gait::Walk { speed: 2.0 });
    harness.client_mut(peer).set(id, &boat).unwrap();
    assert_eq!(harness.client(peer).get(id), Ok(boat));
    harness.run(60);
    let gait = new::Gait::Walk { speed: 2.0, is_loud: false };
    assert_eq!(harness.server().get(id), Ok(&new::Ship { position: [3.125, 0.0], gait, ..ship }));
}

#[test]
fn a_new_clients_value_is_held_to_the_old_servers_limits() {
    let (mut harness, peer, id) = grant(&old::protocol(), &new::protocol(), old::Boat::default());
    let item = |count| new::Item { maker: None, count };
    let ship = new::Ship::default;
    for (value, words) in [
        (new::Ship { health: 101, ..ship() }, "Boat.hp: 101 is outside 0..=100"),
        (new::Ship { cargo: vec![item(10)], ..ship() }, "Boat.cargo[0].count: 10 is outside 0..=9"),
        (
            new::Ship { cargo: vec![item(1); 3], ..ship() },
            "Boat.cargo: a length of 3 is over the limit of 2",
        ),
        (new::Ship { position: [f64::NAN; 2], ..ship() }, "Ship.position: NaN is outside"),
    ] {
        let error = harness.client_mut(peer).set(id, &value).unwrap_err().to_string();
        assert!(error.starts_with(words), "{error}");
    }

    let gait = new::Gait::Sprint { boost: 1, speed: 4.125 };
    let value = new::Ship { health: 100, name: "Beagle".into(), gait, ..ship() };
    harness.client_mut(peer).set(id, &value).unwrap();
    harness.run(60);
    let (name, gait) = ("Beag".into(), old::Gait::Walk { speed: 4.0 });
    assert_eq!(
        harness.server().get(id),
        Ok(&old::Boat { hp: 100, name, gait, ..old::Boat::default() })
    );
}

#[test]
fn a_clients_clamp_holds_for_the_servers_range_and_its_floats_must_be_finite() {
    #[derive(Wire, Clone)]
    struct Pedals(#[wire(range = 0..=20, clamp)] u8, f32);
    #[derive(Replicate, Clone)]
    struct Kart(Pedals);
    #[derive(Wire, Clone, Debug, PartialEq)]
    struct OldPedals(#[wire(range = 0..=10)] u8, f32);
    #[derive(Replicate, Clone, Debug, PartialEq)]
    #[wire(name = "Kart")]
    struct OldKart(OldPedals);

    let old = Protocol::builder().actor::<OldKart>().build().unwrap();
    let new = Protocol::builder().actor::<Kart>().build().unwrap();
    let (mut harness, peer, id) = grant(&old, &new, OldKart(OldPedals(0, 0.0)));
    let error = harness.client_mut(peer).set(id, &Kart(Pedals(1, f32::INFINITY))).unwrap_err();
    assert!(error.to_string().contains("not finite"), "{error}");
    harness.client_mut(peer).set(id, &Kart(Pedals(15, 1.0))).unwrap();
    harness.run(60);
    assert_eq!(harness.server().get(id), Ok(&OldKart(OldPedals(10, 1.0))));
}

#[test]
fn a_variant_that_the_server_lacks_cannot_be_written_without_a_fallback() {
    #[derive(Wire, Clone)]
    enum Lamp {
        Off,
        Strobe,
    }
    #[derive(Wire, Clone)]
    enum OldLamp {
        Off,
    }
    #[derive(Replicate, Clone)]
    struct Car<L: Clone + Send + Sync + 'static>(L);

    let old = Protocol::builder().actor::<Car<OldLamp>>().build().unwrap();
    let new = Protocol::builder().actor::<Car<Lamp>>().build().unwrap();
    let (mut harness, peer, id) = grant(&old, &new, Car(OldLamp::Off));
    harness.client_mut(peer).set(id, &Car(Lamp::Off)).unwrap();
    let error = harness.client_mut(peer).set(id, &Car(Lamp::Strobe)).unwrap_err().to_string();
    assert!(
        error.contains("`0.Strobe` is [a variant] here") && error.contains("fallback"),
        "{error}"
    );
}
