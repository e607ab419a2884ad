//! An undisturbed player's moves, on their way to the server.

use tickwire_movement::{limits::MAX_STATE_BYTES, *};
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

#[test]
fn the_owner_moves_at_once_and_the_server_follows_with_the_same_step() {
    let mut rig = rig(honest(), distant());
    rig.tick(&FORWARD);
    assert!(rig.predicted().position[0] > 0.0);
    assert_eq!(rig.server_state().position[0], 0.0);

    let first = rig.predicted().clone();
    while rig.server_state().position[0] == 0.0 {
        rig.tick(&FORWARD);
    }
    assert_eq!(*rig.server_state(), first);
}

#[test]
fn a_player_whom_nothing_disturbs_is_never_corrected() {
    let far = Conditions::new().round_trip(millis(700)).jitter(millis(30));
    let unruly = jittery().loss(0.1).duplication(0.2).reordering(0.1, millis(60));
    for link in [Conditions::new(), jittery(), far, unruly] {
        let mut rig = rig(honest(), link.clone());
        weave(&mut rig, 20 * RATE);
        rig.assert_converges();
        assert_eq!(rig.corrections(), 0, "{link:?}");
    }
}

#[test]
fn moves_are_saved_until_they_are_acknowledged() {
    let mut rig = rig(honest(), distant());
    weave(&mut rig, 5 * RATE);
    let usual = rig.predictor.stats().waiting;
    assert!((9..=18).contains(&usual), "{usual}");

    rig.link(cut(), distant());
    weave(&mut rig, RATE);
    assert!(rig.predictor.stats().waiting > 60);
    rig.link(distant(), distant());
    weave(&mut rig, 2 * RATE);
    assert!(rig.predictor.stats().waiting <= 18);
}

#[test]
fn moves_gather_for_the_send_interval_and_run_in_order() {
    let packets = |interval| {
        let mut rig = rig(honest().send_interval(interval), distant());
        let mut carriers = 0;
        for tick in 0..600 {
            let before = rig.move_bits();
            rig.tick(&Controls { throttle: f64::from(1 + tick % 7) / 7.0, ..FORWARD });
            carriers += u32::from(rig.move_bits() > before);
        }
        rig.assert_converges();
        assert_eq!(rig.corrections(), 0);
        carriers
    };
    assert_eq!([millis(0), millis(33), millis(50)].map(packets), [600, 300, 200]);
}

#[test]
fn a_move_with_an_event_does_not_wait_for_the_send_interval() {
    let mut rig = rig(honest().send_interval(millis(150)).copies(1..=1), distant());
    for _ in 0..5 {
        rig.hold(&FORWARD, 2);
        let before = rig.move_bits();
        rig.tick(&Controls { toot: true, ..FORWARD });
        assert!(rig.move_bits() > before);
    }
}

#[test]
fn equal_moves_cost_a_few_bits_each() {
    let mut rig = rig(honest().send_interval(millis(100)).copies(1..=1), distant());
    rig.hold(&FORWARD, RATE);
    let before = rig.move_bits();
    rig.hold(&FORWARD, 600);
    // Two bits for the move, and its share of a check and of the fragment's framing.
    assert!(rig.move_bits() - before < 600 * 8, "{}", rig.move_bits() - before);
}

#[test]
fn a_press_in_a_lost_packet_runs_once_and_is_not_corrected() {
    // With one copy, the move comes again only after longer than the usual patience.
    let link = Conditions::new().round_trip(millis(350));
    for copies in [1..=1, 2..=2] {
        let mut rig = rig(honest().copies(copies.clone()), link.clone());
        rig.hold(&FORWARD, RATE);
        rig.link(link.clone(), cut());
        rig.tick(&Controls { toot: true, hop: true, ..FORWARD });
        rig.link(link.clone(), link.clone());
        rig.hold(&FORWARD, RATE);

        assert_eq!(std::iter::from_fn(|| rig.move_server.poll_event()).count(), 1);
        assert_eq!(rig.corrections(), 0, "{copies:?}");
    }
}

#[test]
fn copies_and_parity_are_sent_only_while_the_link_loses_packets() {
    let mut rig = rig(honest(), distant());
    let mut bits = [0.0, 0.1, 0.0].into_iter().map(|loss| {
        rig.link(distant(), distant().loss(loss));
        weave(&mut rig, 20 * RATE);
        let before = rig.move_bits();
        weave(&mut rig, 5 * RATE);
        rig.move_bits() - before
    });
    let [clean, lossy, mended] = [(); 3].map(|()| bits.next().unwrap());
    assert!(lossy > clean * 3 / 2 && mended < clean * 11 / 10, "{clean} {lossy} {mended}");
}

#[test]
fn an_idle_player_sends_no_moves_and_starts_again_without_a_correction() {
    let mut rig = rig(honest(), jittery().loss(0.05));
    weave(&mut rig, 2 * RATE);
    rig.rest(3 * RATE);
    let (bits, stats) = (rig.move_bits(), rig.server_stats());
    rig.rest(30 * RATE);
    assert_eq!((rig.move_bits(), rig.server_stats()), (bits, stats));

    weave(&mut rig, 2 * RATE);
    rig.assert_converges();
    assert_eq!(rig.corrections(), 0);
}

#[test]
fn the_server_advances_a_player_only_by_moves_that_have_arrived() {
    let mut rig = rig(honest().jitter_buffer(millis(0)), Conditions::new());
    rig.hold(&FORWARD, RATE);
    rig.tick_server();
    let before = rig.server_stats().moves;
    (0..5).for_each(|_| rig.tick_server());
    assert_eq!(rig.server_stats().moves, before);

    rig.tick(&FORWARD);
    rig.tick_server();
    assert_eq!(rig.server_stats().moves, before + 7);
}

#[test]
fn the_jitter_buffer_runs_one_move_in_nearly_every_tick() {
    let uneven_ticks = |buffer| {
        let mut rig = rig(honest().jitter_buffer(buffer), jittery());
        rig.hold(&FORWARD, 2 * RATE);
        let is_uneven = |_: &u64| {
            let before = rig.server_stats().moves;
            rig.tick(&FORWARD);
            rig.server_stats().moves != before + 1
        };
        (0..20 * RATE).filter(is_uneven).count()
    };
    assert!(uneven_ticks(millis(0)) > 300);
    assert!(uneven_ticks(millis(100)) < 10);
}

#[test]
fn a_clock_that_is_slightly_off_is_absorbed() {
    for speed in [0.997, 1.003] {
        let mut rig = rig(honest(), jittery());
        let start = rig.now();
        for _ in 0..240 * RATE {
            rig.frame(start + rig.now().since(start).mul_f64(speed), |_| FORWARD);
            rig.tick_server();
        }
        assert_eq!(rig.corrections(), 0, "{speed}");
        assert!(rig.server_stats().waiting <= 6);
    }
}

/// Counts the letters that it is given.
struct Scribe;

impl Simulation for Scribe {
    type State = u32;
    type Input = String;
    type Event = ();
    type World<'a> = ();

    fn step(&self, count: &mut u32, word: &String, _: &Context<()>, _: &mut Vec<()>) {
        *count += word.len() as u32;
    }
}

#[test]
fn two_simulations_share_a_connection_and_an_input_may_hold_a_string() {
    let (carts, scribes) = (honest(), Movement::new(Scribe).name("scribes"));
    let protocol = scribes.register(carts.register(builder())).build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(distant().loss(0.05)).unwrap();
    let (client, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
    let [cart, scribe] = [(); 2].map(|()| server.spawn(Pawn).unwrap());
    let mut move_servers = (
        MoveServer::new(&carts, &protocol).unwrap(),
        MoveServer::new(&scribes, &protocol).unwrap(),
    );
    move_servers.0.insert(server, cart, CartState::default(), client).unwrap();
    move_servers.1.insert(server, scribe, 0, client).unwrap();
    let mut driver = Predictor::new(&carts, &protocol).unwrap();
    let mut writer = Predictor::new(&scribes, &protocol).unwrap();

    for _ in 0..3 * RATE {
        let (now, client) = (harness.now(), harness.client_mut(peer));
        driver.update(now, client, &OPEN, |_| FORWARD).unwrap();
        writer.update(now, client, &(), |&count| "ink".repeat(usize::from(count < 90))).unwrap();
        move_servers.0.update(now, harness.server_mut(), &OPEN).unwrap();
        move_servers.1.update(now, harness.server_mut(), &()).unwrap();
        harness.tick();
    }
    assert_eq!(move_servers.1.state(scribe), Ok(&90));
    assert!(move_servers.0.state(cart).unwrap().position[0] > 10.0);
    assert_eq!(driver.stats().corrections + writer.stats().corrections, 0);

    let now = harness.now();
    let refused = writer.update(now, harness.client_mut(peer), &(), |_| "ink".repeat(400));
    assert!(matches!(refused, Err(MoveError::Input(_))));
}

/// Its state is as long as the game makes it.
struct Scroll;

impl Simulation for Scroll {
    type State = String;
    type Input = bool;
    type Event = ();
    type World<'a> = ();

    fn step(&self, _: &mut String, _: &bool, _: &Context<()>, _: &mut Vec<()>) {}
}

#[test]
fn a_state_past_its_limit_is_refused() {
    let movement = Movement::new(Scroll);
    let protocol = movement.register(builder()).build().unwrap();
    let mut server = Server::new(&protocol);
    let mut moves = MoveServer::new(&movement, &protocol).unwrap();
    let pawn = server.spawn(Pawn).unwrap();
    let mut insert = |bytes| moves.insert(&mut server, pawn, "x".repeat(bytes), Controller::Server);
    assert_eq!(insert(MAX_STATE_BYTES - 8), Ok(()));
    assert!(matches!(insert(MAX_STATE_BYTES), Err(MoveError::State(_))));
}
