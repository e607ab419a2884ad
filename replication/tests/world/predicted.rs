//! The actors that a client predicts come first, exactly, and in every tick.

use crate::game::*;

#[test]
fn predicted_actors_have_a_state_of_every_tick_whatever_their_rates_and_tolerances() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let (client, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
    let [moving, resting, other] = [(); 3].map(|()| server.spawn(Balloon::default()).unwrap());
    server.configure(moving, |config| config.update_rate(2.0)).unwrap();
    server.set_predicted(client, &[moving.id(), resting.id()]).unwrap();
    harness.run(5);
    for _ in 0..SECOND {
        harness.server_mut().get_mut(moving).unwrap().position[0] += 0.125;
        let tick = harness.tick();
        let held = [moving, resting, other].map(|it| harness.client(peer).get_exactly_at(it, tick));
        let truth = |actor| harness.server().get(actor).ok().cloned();
        assert_eq!(held, [truth(moving), truth(resting), None]);
    }
}

#[test]
fn a_list_with_an_actor_twice_or_an_unknown_one_is_refused() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let (client, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
    let [kept, gone] = [(); 2].map(|()| server.spawn(Token::default()).unwrap().id());
    server.despawn(gone).unwrap();
    assert!(server.set_predicted(client, &[kept, kept]).unwrap_err().to_string().contains("twice"));
    assert!(server.set_predicted(client, &[gone]).is_err());
}
