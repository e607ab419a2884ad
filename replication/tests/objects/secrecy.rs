//! A client outside a field's audience gets the same bytes whatever the field holds.

use tickwire_replication::{harness::Peer, *};

use crate::{game::noise, rig::*};

#[derive(Replicate, Clone, Default)]
struct Agent {
    #[wire(step = 0.1)]
    gait: f32,
    #[wire(to = owner, position, step = 0.1, rate = velocity)]
    position: [f32; 2],
    #[wire(step = 0.1, rate = acceleration)]
    velocity: [f32; 2],
    #[wire(step = 0.1)]
    acceleration: [f32; 2],
    #[wire(to = owner)]
    dossier: Vec<u8>,
    code: u32,
}

/// Gives every secret another value, or none, in this tick. With seed zero they never change.
fn scramble(agent: &mut Agent, random: &mut fastrand::Rng, seed: u64) {
    if seed > 0 && random.bool() {
        [agent.position, agent.velocity, agent.acceleration] =
            [(); 3].map(|()| [random.f32() * 50.0, random.f32() * 50.0]);
        agent.dossier = noise(random.u64(..), [0, 30, 1500][random.usize(..3)]);
    }
}

/// Asserts that the watcher is sent the same packets for three sets of secrets, on a lossy link, with
/// and without a budget. `prepare` gets the agent and the watcher, and `play` runs in each tick.
#[track_caller]
fn assert_keeps_secrets(
    prepare: impl Fn(&mut Rig, Actor<Agent>, Peer),
    play: impl Fn(&mut Agent, &mut fastrand::Rng, u64),
) {
    let packets = |seed: u64, budget| {
        let mut rig = Rig::of(Protocol::builder().actor::<Agent>(), 1);
        let watcher = rig.add_client_with(ClientConfig::new(), budget, lossy());
        let agent = rig.spawn(Agent::default());
        let crowd: Vec<_> = (0..8).map(|_| rig.spawn(Agent::default())).collect();
        prepare(&mut rig, agent, watcher);
        let mut random = fastrand::Rng::with_seed(seed);
        let tick = |tick: u32| {
            play(rig.edit(agent), &mut random, seed);
            // It walks, and rests.
            rig.edit(agent).gait += if tick % 40 < 15 { 0.7 } else { 0.0 };
            crowd.iter().for_each(|&other| rig.edit(other).code = tick * 77);
            rig.tick();
            rig.sent_to(watcher).map(Vec::from).collect::<Vec<_>>()
        };
        (0..160).map(tick).collect::<Vec<_>>()
    };
    for budget in [None, Some(14)] {
        let quiet = packets(0, budget);
        assert!(quiet.iter().flatten().count() > 100);
        for seed in [1, 2] {
            let first = packets(seed, budget).iter().zip(&quiet).position(|(a, b)| a != b);
            assert_eq!(first, None, "the packets of this tick differ, with a budget of {budget:?}");
        }
    }
}

#[test]
fn a_hidden_position_its_rates_and_a_hidden_list_leave_no_trace() {
    assert_keeps_secrets(|_, _, _| (), scramble);
}

#[test]
fn a_hidden_position_does_not_show_in_how_often_its_actor_is_sent() {
    assert_keeps_secrets(|rig, _, watcher| rig.set_viewer(watcher, 0.0), scramble);
}

#[test]
fn a_position_hidden_at_run_time_leaves_no_trace_from_that_tick_on() {
    assert_keeps_secrets(
        |rig, agent, watcher| {
            rig.set_viewer(watcher, 0.0);
            rig.server_mut().set_field_audience(agent, "position", Audience::ALL).unwrap();
            rig.run(30);
            rig.server_mut().set_field_audience(agent, "position", Audience::NOBODY).unwrap();
        },
        scramble,
    );
}

#[test]
fn no_audience_leaves_a_trace_on_a_client_outside_it() {
    let audiences = [
        Audience::NOBODY,
        Audience::OWNER,
        Audience::AUTONOMOUS,
        Audience::PHYSICS,
        Audience::REPLAY,
        Audience::OWNER | Audience::REPLAY,
        Audience::INITIAL & Audience::OWNER,
    ];
    let audiences_without_a_driver = [
        Audience::OTHERS,
        Audience::SIMULATED,
        Audience::SIMULATED_OR_PHYSICS,
        Audience::NO_REPLAY,
    ];
    let cases = audiences.map(|audience| (audience, false));
    for (audience, drives) in cases.into_iter().chain(audiences_without_a_driver.map(|a| (a, true)))
    {
        assert_keeps_secrets(
            |rig, agent, watcher| {
                let client = rig.id(watcher);
                let server = rig.server_mut();
                server.set_field_audience(agent, "code", audience).unwrap();
                if drives {
                    server.configure(agent, |agent| agent.owner(client).autonomous(true)).unwrap();
                    server.set_replay(client, true).unwrap();
                }
            },
            |agent, random, seed| agent.code = random.u32(..) * u32::from(seed > 0),
        );
    }
}

#[test]
fn a_former_owner_learns_nothing_from_the_tick_in_which_it_lost_the_actor() {
    assert_keeps_secrets(
        |rig, agent, watcher| {
            rig.give(agent, watcher);
            for step in 0..30 {
                rig.edit(agent).position = [step as f32, 0.0];
                rig.edit(agent).velocity = [30.0, 0.0];
                rig.edit(agent).dossier = noise(step, 1500);
                rig.tick();
            }
            rig.server_mut().configure(agent, |agent| agent.owner(Owner::Server)).unwrap();
        },
        scramble,
    );
}

#[test]
fn the_fields_of_a_hidden_subobject_leave_no_trace() {
    let packets = |secret: u32| {
        let mut rig = Rig::of(Protocol::builder().actor::<Agent>(), 1);
        let watcher = rig.add_client(lossy());
        let agent = rig.spawn(Agent::default());
        let handler = rig.add(agent, Agent::default());
        rig.server_mut().set_audience(handler, Audience::OWNER).unwrap();
        let tick = |tick: u32| {
            rig.edit(handler).code = secret * tick;
            rig.edit(agent).gait += if tick % 40 < 15 { 0.7 } else { 0.0 };
            rig.tick();
            rig.sent_to(watcher).map(Vec::from).collect::<Vec<_>>()
        };
        (0..100).map(tick).collect::<Vec<_>>()
    };
    assert!(packets(0) == packets(12345));
}

#[test]
fn an_actor_passed_back_and_forth_shows_each_client_only_what_it_held_as_the_owner() {
    let mut rig = Rig::of(Protocol::builder().actor::<Agent>(), 1);
    let peers = [rig.add_client(lossy()), rig.add_client(lossy())];
    let agent = rig.spawn(Agent::default());
    let (mut random, mut owner, mut glimpses) = (fastrand::Rng::with_seed(3), 0, [0; 2]);
    rig.give(agent, peers[owner]);
    for tick in 1..600 {
        if random.u8(..4) == 0 {
            owner = 1 - owner;
            rig.give(agent, peers[owner]);
        }
        // The second component names the owner.
        rig.edit(agent).position = [tick as f32, owner as f32 + 1.0];
        rig.edit(agent).velocity = [30.0, owner as f32 + 1.0];
        rig.tick();

        for (index, peer) in peers.into_iter().enumerate() {
            let Ok(seen) = rig.client(peer).get(agent) else { continue };
            let expected = if rig.client(peer).owns(agent) { index as f32 + 1.0 } else { 0.0 };
            assert_eq!((seen.position[1], seen.velocity[1]), (expected, expected));
            glimpses[index] += u32::from(expected > 0.0);
        }
    }
    rig.catch_up();
    assert!(glimpses.iter().all(|&count| count > 100));
    assert_eq!(rig.read(peers[owner], agent).position[0], 599.0);
    assert_eq!(rig.read(peers[1 - owner], agent).position, [0.0; 2]);
}

#[test]
fn a_secret_that_changes_does_not_keep_a_field_with_a_tolerance_from_being_made_exact() {
    #[derive(Replicate, Clone, Default)]
    struct Guard {
        #[wire(step = 0.5, tolerance = 2)]
        lean: f32,
        #[wire(to = owner)]
        heartbeats: u32,
    }

    let mut rig = Rig::of(Protocol::builder().actor::<Guard>(), 1);
    let watcher = rig.add_client(perfect());
    let guard = rig.spawn(Guard::default());
    rig.catch_up();
    rig.edit(guard).lean = 0.5;
    for _ in 0..60 {
        rig.edit(guard).heartbeats += 1;
        rig.tick();
    }
    assert_eq!(rig.read(watcher, guard).lean, 0.5);
}

#[test]
fn a_static_actors_secret_shows_to_others_only_as_its_first_change() {
    let mut rig = Rig::of(Protocol::builder().actor::<Agent>(), 1);
    let watcher = rig.add_client(perfect());
    let mut level = Level::new(rig.server().protocol(), LevelId::new(1));
    let agent = level.place(Agent::default()).unwrap();
    rig.server_mut().load_level(&level).unwrap();
    rig.client_mut(watcher).load_level(&level).unwrap();
    rig.run(10);

    assert!(rig.cost(watcher, |rig| rig.edit(agent).dossier = vec![1]) > 0);
    assert_eq!(rig.cost(watcher, |rig| rig.edit(agent).dossier = vec![2]), 0);
    assert!(rig.read(watcher, agent).dossier.is_empty());
}
