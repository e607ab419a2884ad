//! What a client gets before it has a viewer.

use tickwire_replication::*;

use crate::game::*;

#[derive(Replicate, Clone)]
struct Unit(#[wire(position, step = 1)] [f32; 2]);

#[derive(Replicate, Clone)]
struct Scores(u8);

fn protocol() -> ProtocolBuilder {
    Protocol::builder().actor::<Unit>().actor::<Scores>()
}

#[test]
fn an_actor_with_a_cull_distance_waits_for_a_viewer() {
    let (mut harness, peer, client) = joined(protocol());
    let server = harness.server_mut();
    server.set_defaults::<Unit>(ActorConfig::new().cull_distance(50.0)).unwrap();
    let [near, far] = [0.0, 900.0].map(|x| server.spawn(Unit([x, 0.0])).unwrap().id());
    let own = server.spawn_with(Unit([900.0, 0.0]), |unit| unit.owner(client)).unwrap().id();
    let scores = server.spawn(Scores(1)).unwrap().id();
    let mut has_with = |viewers: &[Viewer]| {
        harness.server_mut().set_viewers(client, viewers).unwrap();
        harness.run(200);
        [near, far, own, scores].map(|id| harness.client(peer).contains(id))
    };
    assert_eq!(has_with(&[]), [false, false, true, true]);
    assert_eq!(has_with(&[Viewer::at([0.0, 0.0])]), [true, false, true, true]);
    assert_eq!(has_with(&[Viewer::everywhere()]), [true; 4]);
    assert_eq!(has_with(&[Viewer::at([0.0, 0.0])]), [true, false, true, true]);
    assert_eq!(has_with(&[]), [false, false, true, true]);
}

#[test]
fn a_game_culls_by_the_default_distance_once_it_has_set_any_viewer() {
    let (mut harness, early, _) = joined(protocol());
    let unit = harness.server_mut().spawn(Unit([0.0, 0.0])).unwrap();
    harness.run(5);
    assert!(harness.client(early).contains(unit));

    let (looking, client) = join(&mut harness);
    harness.server_mut().set_viewers(client, &[Viewer::at([1.0, 1.0])]).unwrap();
    let (late, _) = join(&mut harness);
    harness.run(200);
    assert_eq!([early, looking].map(|peer| harness.client(peer).contains(unit)), [false, true]);
    assert!(matches!(client_events(&mut harness, late)[..], [ClientEvent::Connected { .. }]));
}
