//! Who controls an actor, and wrong calls.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

#[test]
fn control_makes_the_owner_an_autonomous_proxy_and_the_rest_simulated() {
    let mut rig = rig(honest(), distant());
    let observer = rig.observer(distant());
    let roles = [rig.peer, observer].map(|peer| rig.harness.client(peer).role(rig.pawn).unwrap());
    assert_eq!(roles, [Role::AutonomousProxy, Role::SimulatedProxy]);
    assert_eq!(rig.harness.server().role(rig.pawn), Ok(Role::Authority));
    assert_eq!(rig.move_server.controlled_by(rig.client), Some(rig.pawn));
}

#[test]
fn a_game_without_a_network_makes_the_same_moves() {
    let mut networked = rig(honest(), distant());
    networked.hold(&FORWARD, RATE);

    let protocol = builder().build().unwrap();
    let (mut server, mut moves) =
        (Server::new(&protocol), MoveServer::new(&honest(), &protocol).unwrap());
    let pawn = server.spawn(Pawn).unwrap();
    moves.insert(&mut server, pawn, CartState::default(), Controller::Server).unwrap();
    moves.set_input(pawn, Controls { throttle: 5.0, ..FORWARD }).unwrap();
    for tick in 0..RATE {
        let now = protocol.duration_of(tick).into();
        moves.update(now, &mut server, &OPEN).unwrap();
        server.tick(now).unwrap();
    }
    assert_eq!(moves.state(pawn), Ok(networked.predicted()));
}

#[test]
fn the_servers_ai_appears_as_a_simulated_proxy() {
    let mut rig = rig(honest(), distant());
    let bot = rig.bot(CartState::default(), FORWARD);
    rig.rest(RATE);
    let client = rig.harness.client(rig.peer);
    let shown = Proxy::new(bot).update(rig.now(), client, &()).unwrap().unwrap();
    assert!(shown.pose.position()[0] > 3.0);
    assert_eq!(client.role(bot), Ok(Role::SimulatedProxy));
}

#[test]
fn an_actor_without_a_controller_falls_only_if_it_may_run_uncontrolled() {
    for runs in [false, true] {
        let mut rig = rig(honest().run_uncontrolled(runs), Conditions::new());
        rig.move_server
            .set_controller(rig.harness.server_mut(), rig.pawn, Controller::Nobody)
            .unwrap();
        rig.move_server.edit(rig.pawn, |cart| cart.position[1] = 1.0).unwrap();
        rig.hold(&FORWARD, RATE);
        assert_eq!(rig.server_state().position, [0.0, if runs { 0.0 } else { 1.0 }]);
        assert_eq!(rig.predictor.actor(), None);
    }
}

#[test]
fn moves_for_one_actor_never_run_on_the_next() {
    let mut rig = rig(honest(), distant());
    rig.hold(&FORWARD, RATE);
    let (first, server) = (rig.pawn, rig.harness.server_mut());
    rig.pawn = server.spawn(Pawn).unwrap().id();
    let taken = rig.move_server.insert(server, rig.pawn, CartState::default(), rig.client);
    assert_eq!(taken, Err(MoveError::AlreadyControls(rig.client, first)));

    server.despawn(first).unwrap();
    rig.move_server.insert(server, rig.pawn, CartState::default(), rig.client).unwrap();
    for _ in 0..RATE {
        // Only the first cart is ever away from the start.
        rig.frame(
            rig.now(),
            |cart| if cart.position[0] > 0.0 { FORWARD } else { Controls::default() },
        );
        rig.tick_server();
    }
    assert_eq!(
        (rig.predictor.actor(), rig.server_state()),
        (Some(rig.pawn), &CartState::default())
    );
    assert_eq!(rig.move_server.state(first), Err(MoveError::UnknownActor(first)));
}

#[test]
fn a_client_that_loses_ownership_loses_control() {
    let mut rig = rig(honest(), distant());
    rig.harness.server_mut().configure(rig.pawn, |pawn| pawn.owner(Owner::Server)).unwrap();
    rig.hold(&Controls { toot: true, ..FORWARD }, RATE);
    assert_eq!((rig.predictor.state(), rig.server_state()), (None, &CartState::default()));
    assert_eq!(rig.events().last(), Some(&(EventStage::Cancelled, CartEvent::Toot)));
}

#[test]
fn a_client_that_resumes_goes_on_from_the_servers_state() {
    let mut rig = rig(honest(), distant());
    rig.hold(&FORWARD, RATE);
    let (ticket, connection) =
        (rig.harness.client(rig.peer).ticket(), rig.harness.connection(rig.peer));
    rig.harness.server_mut().close(connection);
    rig.rest(2 * RATE);
    assert_eq!(rig.server_state().velocity, [0.0; 2]);

    let config = ClientConfig::new().resume(ticket.unwrap());
    rig.peer = rig.harness.join_with(config, ConnectionConfig::new(), distant()).unwrap();
    rig.hold(&FORWARD, 2 * RATE);
    rig.assert_converges();
    assert!(rig.server_state().position[0] > 15.0);
}

/// Counts up, until its state no longer fits.
struct Counter;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Count(#[wire(range = 0..=3)] u8);

impl Simulation for Counter {
    type State = Count;
    type Input = f32;
    type Event = ();
    type World<'a> = ();

    fn step(&self, count: &mut Count, _: &f32, _: &Context<()>, _: &mut Vec<()>) {
        count.0 += 1;
    }
}

#[test]
fn a_state_that_does_not_fit_is_refused_and_stops_no_server() {
    let movement = Movement::new(Counter);
    let protocol = movement.register(builder()).build().unwrap();
    let (mut server, mut moves) =
        (Server::new(&protocol), MoveServer::new(&movement, &protocol).unwrap());
    let pawn = server.spawn(Pawn).unwrap();
    let refused = moves.insert(&mut server, pawn, Count(9), Controller::Server).unwrap_err();
    assert_eq!(
        refused.to_string(),
        "the state does not fit its encoding: Count.0: 9 is outside 0..=3"
    );

    moves.insert(&mut server, pawn, Count(0), Controller::Server).unwrap();
    assert!(matches!(moves.set_input(pawn, f32::NAN), Err(MoveError::Input(_))));
    for tick in 0..9 {
        assert_eq!(moves.update(Time::ZERO, &mut server, &()).is_ok(), tick < 3);
        server.tick(Time::ZERO).unwrap();
    }
    assert!(moves.stats(pawn).unwrap().misfit.is_some());
    assert_eq!(moves.remove(&mut server, pawn), Ok(Count(3)));
}

#[test]
fn wrong_settings_and_calls_are_errors() {
    let protocol = builder().build().unwrap();
    for movement in [
        honest().patience(millis(5)),
        honest().copies(0..=3),
        honest().check(Check::Tolerance(f64::NAN)),
        honest().send_interval(millis(200)),
        honest().smooth_corrections(Smoother::default().max_lag(-1.0)),
    ] {
        assert!(matches!(Predictor::new(&movement, &protocol), Err(MoveError::Setting(..))));
    }
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
    let unregistered =
        Predictor::new(&honest(), &protocol).unwrap().receive(Time::ZERO, &mut client);
    assert!(matches!(unregistered, Err(MoveError::Replication(Error::Unregistered(_)))));

    let mut rig = rig(honest(), Conditions::new());
    assert_eq!(rig.move_server.set_input(rig.pawn, FORWARD), Err(MoveError::NotLocal(rig.pawn)));
    assert_ne!(honest().format(), honest().check(Check::Tolerance(0.1)).format());
}

#[test]
fn an_actor_that_is_no_ragdoll_any_more_is_not_sent_to_its_predictor() {
    for is_removed in [false, true] {
        let mut rig = rig(honest(), distant());
        let server = rig.harness.server_mut();
        rig.move_server.ragdoll(server, rig.pawn).unwrap();
        if is_removed {
            rig.move_server.remove(server, rig.pawn).unwrap();
        }
        rig.move_server.insert(server, rig.pawn, CartState::default(), rig.client).unwrap();
        rig.hold(&FORWARD, RATE);
        assert_eq!(rig.harness.client(rig.peer).get(rig.placement()).unwrap().local(), None);
    }
}

#[test]
fn a_new_owner_that_has_no_control_is_a_simulated_proxy() {
    let mut rig = rig(honest(), distant());
    let heir = rig.observer(distant());
    let id = rig.harness.client_id(heir).unwrap();
    rig.harness.server_mut().configure(rig.pawn, |pawn| pawn.owner(id)).unwrap();
    rig.rest(RATE);
    assert_eq!(rig.harness.client(heir).role(rig.pawn), Ok(Role::SimulatedProxy));
}

#[test]
fn a_character_that_stops_for_want_of_a_controller_is_not_drawn_running_on() {
    let mut rig = crate::character::walker([-30.0, 0.0, 0.0], distant());
    rig.hold(&CharacterInput::new().with_stick(1.0, 0.0), RATE);
    rig.move_server.set_controller(rig.harness.server_mut(), rig.pawn, Controller::Nobody).unwrap();
    rig.rest(2 * RATE);
    let shown = rig.show(rig.peer, &mut Proxy::new(rig.placement()).mode(ProxyMode::Simulate));
    assert!(shown.pose.distance(&rig.move_server.pose(rig.pawn).unwrap()) < 0.02, "{shown:?}");
}

#[test]
fn an_actor_goes_with_a_controller_that_leaves_but_not_with_a_former_one() {
    for case in ["controlled", "kept", "reclaimed", "to a client", "to the server", "removed"] {
        let mut rig = rig(honest(), distant());
        let heir = rig.observer(distant());
        let heir = rig.harness.client_id(heir).unwrap();
        let (moves, server, pawn) = (&mut rig.move_server, rig.harness.server_mut(), rig.pawn);
        let mut on_leaving =
            |it| server.configure(pawn, |pawn| pawn.when_owner_leaves(it)).unwrap();
        match case {
            "kept" => on_leaving(OwnerLeft::Keep),
            "reclaimed" => on_leaving(OwnerLeft::Reclaim),
            "to a client" => moves.set_controller(server, pawn, heir).unwrap(),
            "to the server" => moves.set_controller(server, pawn, Controller::Server).unwrap(),
            "removed" => drop(moves.remove(server, pawn).unwrap()),
            _ => {}
        }
        rig.harness.client_mut(rig.peer).disconnect();
        rig.rest(2 * RATE);
        let expected = match case {
            "kept" => Some(Controller::Client(rig.client)),
            "reclaimed" => Some(Controller::Nobody),
            "to a client" => Some(Controller::Client(heir)),
            "to the server" => Some(Controller::Server),
            _ => None,
        };
        assert_eq!(rig.harness.server().contains(pawn), case != "controlled", "{case}");
        assert_eq!(rig.move_server.controller(pawn).ok(), expected, "{case}");
    }
}
