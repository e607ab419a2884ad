//! NaN and the infinities do not get from a client to the game.

use tickwire_replication::{harness::*, *};

use crate::game::*;

#[derive(Replicate, Wire, Clone, Debug, Default, PartialEq)]
struct Strike {
    power: f32,
    #[wire(half)]
    spread: [f32; 2],
    combo: Vec<Option<f64>>,
    charge: Ramp,
    #[wire(serde)]
    foreign: Vec<f32>,
    #[wire(non_finite)]
    reach: f32,
}

/// The same type in a client that has been changed to let anything through.
#[derive(Replicate, Wire, Clone, Default)]
#[wire(name = "Strike")]
struct Forged {
    #[wire(non_finite)]
    power: f32,
    #[wire(half, non_finite)]
    spread: [f32; 2],
    #[wire(non_finite)]
    combo: Vec<Option<f64>>,
    #[wire(non_finite)]
    charge: Ramp,
    #[wire(serde, non_finite)]
    foreign: Vec<f32>,
    #[wire(non_finite)]
    reach: f32,
}

fn bad_strikes() -> impl Iterator<Item = Strike> {
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().flat_map(|bad| {
        [
            Strike { power: bad, ..Strike::default() },
            Strike { spread: [0.0, bad], ..Strike::default() },
            Strike { combo: vec![None, Some(bad.into())], ..Strike::default() },
            Strike { foreign: vec![bad], ..Strike::default() },
            Strike { charge: Ramp::constant(bad), ..Strike::default() },
        ]
    })
}

fn forge(Strike { power, spread, combo, charge, foreign, reach }: Strike) -> Forged {
    Forged { power, spread, combo, charge, foreign, reach }
}

fn protocol<T: Replicate + Wire>() -> ProtocolBuilder {
    Protocol::builder().actor::<T>().rpc::<T>(Direction::Both)
}

fn give(harness: &mut Harness, client: ClientId) -> NetId {
    let server = harness.server_mut();
    let actor = server.spawn_with(Strike::default(), |actor| actor.owner(client)).unwrap();
    server.set_authority(actor, Authority::TrustedOwner).unwrap();
    harness.run(10);
    actor.id()
}

#[test]
fn a_client_refuses_to_send_or_set_what_is_not_finite() {
    let (mut harness, peer, client) = joined(protocol::<Strike>());
    let actor = give(&mut harness, client);
    for bad in bad_strikes() {
        let error = harness.client_mut(peer).send(&bad).unwrap_err().to_string();
        assert!(error.starts_with("Strike.") && error.contains("is not finite"), "{error}");
        assert!(harness.client_mut(peer).set(actor, &bad).is_err());
        // The server is trusted.
        harness.server_mut().send(client, &bad).unwrap();
    }

    let endless = Strike { reach: f32::INFINITY, ..Strike::default() };
    harness.client_mut(peer).send(&endless).unwrap();
    harness.client_mut(peer).set(actor, &endless).unwrap();
    harness.run(10);
    assert_eq!(harness.server().get(actor), Ok(&endless));
    let is_it = |event: &_| matches!(event, ServerEvent::Rpc { rpc, .. } if rpc.read() == Some(endless.clone()));
    assert!(server_events(&mut harness).iter().any(is_it));
}

#[test]
fn the_server_refuses_and_counts_what_a_changed_client_sends() {
    let mut harness = Harness::new(Server::new(&protocol::<Strike>().build().unwrap()), 1);
    let forger =
        Client::new(Time::ZERO, &protocol::<Forged>().build().unwrap(), ClientConfig::new());
    let peer =
        harness.connect(forger.unwrap(), ConnectionConfig::new(), Conditions::new()).unwrap();
    harness.run(5);
    let client = harness.client_id(peer).unwrap();
    assert!(harness.server_mut().accept(client).unwrap());
    let actor = give(&mut harness, client);

    for (bad, count) in bad_strikes().map(forge).zip(1..) {
        server_events(&mut harness);
        client_events(&mut harness, peer);
        harness.client_mut(peer).send(&bad).unwrap();
        harness.client_mut(peer).set(actor, &bad).unwrap();
        harness.run(10);
        let events = server_events(&mut harness);
        assert!(matches!(events[..], [ServerEvent::Corrected { .. }]), "{events:?}");
        assert_eq!(harness.server().get(actor), Ok(&Strike::default()));
        assert_eq!(harness.server().traffic(client).unwrap().rejected_rpcs, count);
    }
}

#[test]
fn an_rpc_without_a_direction_is_refused() {
    let error = Protocol::builder().rpc_with::<Strike>(RpcConfig::new()).build().unwrap_err();
    assert!(error.to_string().starts_with("Strike: say who may send it"), "{error}");

    let (mut harness, peer, _) = joined(Protocol::builder().rpc::<Strike>(Direction::ToClients));
    let sent = harness.client_mut(peer).send(&Strike::default());
    assert_eq!(sent, Err(Error::WrongDirection("Strike".into())));
}
