//! A state that arrives after it has stopped being true has the tick at which it was.

use tickwire_replication::{harness::*, *};

use crate::game::*;

/// The game writes each tick's number into it.
#[derive(Replicate, Clone, Default)]
struct Clock(u64);

#[derive(Wire)]
struct Chime;

/// A client's link is down from before its clock and a subobject spawn, until long after `interrupt`.
/// Returns the client's events, each state checked against its tick.
fn events_after_an_outage(interrupt: fn(&mut Server, [NetId; 2], ClientId)) -> (usize, bool) {
    let (mut harness, peer, client) =
        joined(Protocol::builder().actor::<Clock>().rpc::<Chime>(Direction::ToClients));
    set_loss(&mut harness, peer, 1.0);
    let server = harness.server_mut();
    let actor =
        server.spawn_with(Clock(0), |clock| clock.owner(client).autonomous(true)).unwrap().id();
    let clocks = [actor, server.add_subobject(actor, Clock(0)).unwrap().id()];

    let (mut spawns, mut was_owned) = (0, false);
    for step in 0..130 {
        let server = harness.server_mut();
        let tick = server.next_tick().get();
        clocks.iter().for_each(|&clock| _ = server.set(clock, &Clock(tick)));
        match step {
            5 => server.call_owner(clocks[1], &Chime).unwrap(),
            10 => interrupt(server, clocks, client),
            100 => set_loss(&mut harness, peer, 0.0),
            _ => {}
        }
        harness.tick();
        was_owned |= harness.client(peer).owns(actor);
        spawns += check_states(&mut harness, peer);
    }
    (spawns, was_owned)
}

fn check_states(harness: &mut Harness, peer: Peer) -> usize {
    let mut spawns = 0;
    for event in client_events(harness, peer) {
        if let ClientEvent::Spawned { id, tick, .. } | ClientEvent::Changed { id, tick, .. } = event
        {
            assert_eq!(
                harness.client(peer).get_at::<Clock>(id, tick).unwrap().0,
                tick.get(),
                "{id}"
            );
            spawns += usize::from(matches!(event, ClientEvent::Spawned { .. }));
        }
    }
    spawns
}

fn disown(server: &mut Server, actor: NetId) {
    server.configure(actor, |actor| actor.owner(Owner::Server)).unwrap();
}

#[test]
fn an_actor_that_comes_for_the_sake_of_an_rpc_has_its_own_tick_and_no_former_owner() {
    let hide = |server: &mut Server, [actor, _]: [NetId; 2], client| {
        disown(server, actor);
        server.set_hidden_from(actor, client, true).unwrap();
    };
    let despawn = |server: &mut Server, [actor, _]: [NetId; 2], _| {
        disown(server, actor);
        server.despawn(actor).unwrap();
    };
    assert_eq!(events_after_an_outage(hide), (2, false));
    assert_eq!(events_after_an_outage(despawn), (2, false));
}

#[test]
fn so_has_a_subobject_that_has_gone_from_a_living_actor() {
    assert_eq!(
        events_after_an_outage(|server, [_, part], _| server.despawn(part).unwrap()),
        (2, true)
    );
    let hide = |server: &mut Server, [_, part]: [NetId; 2], _| {
        server.set_audience(part, Audience::NOBODY).unwrap()
    };
    assert_eq!(events_after_an_outage(hide), (2, true));
}

#[test]
fn so_has_a_dormant_actor_that_the_game_goes_on_writing() {
    let for_all = |server: &mut Server, [actor, _]: [NetId; 2], _| {
        server.configure(actor, |actor| actor.dormancy(Dormancy::All)).unwrap();
    };
    let for_one = |server: &mut Server, [actor, _]: [NetId; 2], client| {
        server.configure(actor, |actor| actor.dormancy(Dormancy::Partial)).unwrap();
        server.set_dormant_for(actor, client, true).unwrap();
    };
    assert_eq!(events_after_an_outage(for_all), (2, true));
    assert_eq!(events_after_an_outage(for_one), (2, true));
}
