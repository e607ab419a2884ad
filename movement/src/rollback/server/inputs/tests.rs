//! A client that stamps its inputs with whatever ticks it likes, beside an honest one.

use tickwire_replication::{
    harness::{Conditions, Harness},
    *,
};

use crate::{
    rollback::{stream::RollbackStream, *},
    wire::{
        moves::{Message, Move},
        section::MoveSection,
    },
    *,
};

#[derive(Replicate, Clone, Default)]
struct Runner {
    steps: u32,
    shots: u32,
}

impl Placed for Runner {
    fn placement(&self) -> Placement {
        Placement::at(Pose::IDENTITY)
    }
}

struct Race;

impl SharedSimulation for Race {
    type State = Runner;
    /// Running, which is held, and firing, which is a press.
    type Input = (bool, bool);
    type Event = ();
    type World<'a> = ();

    fn step(&self, bodies: &mut [Body<Self>], _: &Context<()>) {
        for BodyOf { state, input: (runs, fires), .. } in bodies {
            state.steps += u32::from(*runs);
            state.shots += u32::from(*fires);
        }
    }

    fn held(&self, &(runs, _): &(bool, bool)) -> (bool, bool) {
        (runs, false)
    }
}

const TICKS: u32 = 300;

/// What a cheat gets for running and firing in each of the ticks that it names, given the server's.
/// Checks that an honest player beside it is not affected.
fn play(mut stamps: impl FnMut(u64) -> Vec<u64>) -> (Runner, InputStats) {
    let rollback = Rollback::new(Race);
    let protocol = rollback.register(Protocol::builder().tick_rate(60)).build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let mut bodies = RollbackServer::new(&rollback, &protocol).unwrap();
    let mut predictor = RollbackClient::new(&rollback, &protocol).unwrap();
    let input = rollback.stepper(&protocol).unwrap().prepare(&(true, true)).unwrap().0;
    let [cheat, honest] = [(); 2].map(|()| {
        let peer = harness.join(Conditions::new()).unwrap();
        let (id, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
        let body = bodies.spawn(server, Runner::default()).unwrap();
        bodies.possess(server, id, body).unwrap();
        (peer, id, body)
    });
    harness.run(200);

    for _ in 0..TICKS {
        let forge =
            |tick| Move { input: input.clone(), tick: Tick::new(tick), frame: None, digest: None };
        let ticks = stamps(harness.server().next_tick().get());
        let moves: Vec<_> = ticks.into_iter().map(forge).map(Message::Move).collect();
        let MoveSection::<RollbackStream> { stream, batch, .. } =
            harness.client_mut(cheat.0).section_mut().unwrap();
        stream.inputs.write(&moves, 1, &mut batch.bytes).unwrap();
        batch.is_due = !moves.is_empty();

        predictor
            .update(harness.now(), harness.client_mut(honest.0), &(), |_| (true, false))
            .unwrap();
        bodies.update(harness.now(), harness.server_mut(), &()).unwrap();
        harness.tick();
    }
    let stats = bodies.stats(honest.1).unwrap();
    assert!(stats.guessed == 0 && stats.on_time > u64::from(TICKS) - 20, "{stats:?}");
    assert_eq!(
        predictor.state().unwrap().steps,
        (stats.on_time + predictor.stats().ticks_ahead - 1) as u32
    );
    (harness.server().get(cheat.2).unwrap().clone(), bodies.stats(cheat.1).unwrap().clone())
}

#[test]
fn inputs_that_come_early_wait_for_their_ticks_and_those_far_ahead_are_dropped() {
    let (runner, _) = play(|now| vec![now + 100]);
    assert_eq!((runner.steps, runner.shots), (TICKS - 100, TICKS - 100));

    let (runner, stats) = play(|now| vec![now + 1000]);
    assert_eq!((runner.steps, stats.discarded), (0, u64::from(TICKS) - 1));
}

#[test]
fn a_clock_that_runs_fast_gets_no_more_than_one_step_a_tick() {
    let mut next = 0;
    let (runner, stats) = play(|now| {
        next = now.max(next) + 3;
        vec![next - 2, next - 1, next]
    });
    assert!(runner.steps <= TICKS && runner.shots <= TICKS && stats.discarded > 0, "{stats:?}");
}

#[test]
fn a_tick_takes_one_input_however_often_it_is_sent() {
    let (runner, stats) = play(|now| if now % 10 == 0 { vec![now + 2; 5] } else { Vec::new() });
    assert!((29..=30).contains(&runner.shots) && stats.discarded >= 4 * u64::from(runner.shots));
}

#[test]
fn a_late_press_happens_once_and_one_that_is_too_late_never() {
    for (lateness, shots) in [(10, 29..=30), (100, 0..=0)] {
        let (runner, _) = play(|now| Vec::from_iter((now % 10 == 0).then_some(now - lateness)));
        assert!(shots.contains(&runner.shots) && runner.steps <= TICKS, "{}", runner.shots);
    }
}

#[test]
fn presses_that_were_held_back_do_not_happen_at_once() {
    let mut first = None;
    let (runner, _) = play(|now| {
        let is_last_but_one = now == *first.get_or_insert(now) + u64::from(TICKS) - 2;
        if is_last_but_one { (now - 25..now).collect() } else { Vec::new() }
    });
    assert_eq!(runner.shots, 1);
}

#[test]
fn a_client_that_falls_silent_lets_go() {
    let mut first = None;
    let (runner, _) = play(|now| Vec::from_iter(first.replace(now).is_none().then_some(now + 2)));
    assert_eq!((runner.steps, runner.shots), (43, 1));
    assert_eq!(play(|_| Vec::new()).0.steps, 0);
}
