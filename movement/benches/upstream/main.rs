//! The bytes a second that a player sends who moves and aims all the time, beside the same moves in
//! the layout of Unreal's ServerMove.
//!
//! `cargo bench -p tickwire-movement --bench upstream [-- TRACE]` takes the aim from a trace of 68
//! ticks a second, or makes it up.

mod aim;
mod server_move;

use std::{error::Error, time::Duration};

use tickwire_movement::{collision::*, *};
use tickwire_replication::{harness::*, *};

use aim::Aim;

#[derive(Clone, Copy)]
struct Case {
    tick_rate: u32,
    moves_per_packet: u32,
    /// Whether the moves gather by the client's send rate, and not by the send interval.
    has_send_rate: bool,
    loss: f64,
    check: Check,
    most_copies: u8,
    is_idle: bool,
}

#[derive(Default)]
struct Totals {
    seconds: f64,
    packets: f64,
    bytes: f64,
    move_bytes: f64,
    unreal_bytes: f64,
    corrections: u64,
    /// The time for which the server had no move to run.
    stalled_seconds: f64,
    /// The sum over time of the seconds by which the server's moves were behind the client's.
    delay: f64,
}

/// A floor of 60 m with walls, so that positions have the size that they would in a match.
fn arena() -> Result<Scene, SceneError> {
    let mut scene = Scene::new();
    scene.add_fixed(Shape::cuboid([31.0, 1.0, 31.0])?, Pose::at([0.0, -1.0, 0.0]))?;
    for side in [-31.0, 31.0] {
        scene.add_fixed(Shape::cuboid([1.0, 9.0, 31.0])?, Pose::at([side, 0.0, 0.0]))?;
        scene.add_fixed(Shape::cuboid([31.0, 9.0, 1.0])?, Pose::at([0.0, 0.0, side]))?;
    }
    Ok(scene)
}

/// Plays one player's aim, with another of eight directions twice a second and a jump every three.
fn play(case: Case, aims: &[Aim], seed: u64, totals: &mut Totals) -> Result<(), Box<dyn Error>> {
    let (character, scene, rate) = (Character::default(), arena()?, case.tick_rate);
    let (warm_up, ticks) = (2 * rate, (aims.len() as f64 / aim::RATE * f64::from(rate)) as u32);
    if ticks <= warm_up {
        return Ok(());
    }
    let interval = Duration::from_secs(case.moves_per_packet.into()) / rate;
    let movement = Movement::new(character.clone())
        .send_interval(if case.has_send_rate { Duration::ZERO } else { interval })
        .check(case.check)
        .copies(1..=case.most_copies);
    let protocol = Protocol::builder().tick_rate(rate).actor::<Placement>();
    let protocol = movement.register(protocol.subobject::<Placement, Posture>()).build()?;
    let mut harness = Harness::new(Server::new(&protocol), seed);
    let link = Conditions::new().round_trip(Duration::from_millis(150));
    let peer = harness.join(link.jitter(Duration::from_millis(20)).loss(case.loss))?;
    let client = harness.client_id(peer).ok_or("the client has left")?;
    if case.has_send_rate {
        harness.client_mut(peer).set_send_rate(1.0 / interval.as_secs_f64())?;
    }

    let mut moves = MoveServer::new(&movement, &protocol)?;
    let mut predictor = Predictor::new(&movement, &protocol)?;
    let server = harness.server_mut();
    let [pawn, rival] = [server.spawn(Placement::default())?, server.spawn(Placement::default())?];
    moves.insert(server, pawn, character.spawn([0.0; 3]), client)?;
    // Someone else keeps moving, so that there is a packet to acknowledge in every tick.
    moves.insert(server, rival, character.spawn([0.0; 3]), Controller::Server)?;

    let (mut random, mut heading) = (fastrand::Rng::with_seed(2), 0.0f64);
    let (mut start, mut packet) = (harness.client(peer).traffic(), Vec::new());
    for tick in 0..ticks {
        if random.u32(..rate / 2) == 0 {
            heading = f64::from(random.u8(..8)) * std::f64::consts::FRAC_PI_4;
        }
        let [yaw, pitch] = aims[(f64::from(tick) / f64::from(rate) * aim::RATE) as usize];
        let input = CharacterInput::new()
            .with_stick(heading.cos(), heading.sin())
            .with_aim(yaw.to_radians(), pitch.to_radians())
            .with_jump(tick % (3 * rate) < rate / 10);
        let input = if case.is_idle { CharacterInput::new() } else { input };
        let now = harness.now();
        predictor.update(now, harness.client_mut(peer), &scene, |_| input)?;
        moves.set_input(
            rival,
            CharacterInput::new().with_stick(1.0, 0.0).with_aim(f64::from(tick) / 30.0, 0.0),
        )?;
        let before = moves.stats(pawn)?.moves;
        moves.update(now, harness.server_mut(), &scene)?;
        character.publish(&moves, harness.server_mut(), &scene, |state| state)?;
        let server_tick = harness.tick();

        if tick == warm_up {
            start = harness.client(peer).traffic();
        } else if tick > warm_up {
            let has_stalled = !case.is_idle && moves.stats(pawn)?.moves == before;
            totals.stalled_seconds += f64::from(has_stalled) / f64::from(rate);
            let behind = predictor.stats().moves.saturating_sub(moves.stats(pawn)?.moves);
            totals.delay += behind as f64 / f64::from(rate * rate);
            let state = predictor.state().ok_or("the client has no control")?;
            packet.extend(character.view(state, &scene, server_tick).map(|view| (input, view)));
            if packet.len() == case.moves_per_packet as usize {
                totals.unreal_bytes += server_move::bytes(&std::mem::take(&mut packet)) as f64;
            }
        }
    }
    let (end, stats) = (harness.client(peer).traffic(), moves.stats(pawn)?);
    let handled = stats.moves + stats.discarded;
    if stats.violation.is_some() || handled + u64::from(rate) < predictor.stats().moves {
        return Err(format!("the server has not run the moves: {stats:?}").into());
    }
    totals.seconds += f64::from(ticks - warm_up - 1) / f64::from(rate);
    totals.packets += (end.packets - start.packets) as f64;
    totals.bytes += (end.bytes - start.bytes) as f64;
    totals.move_bytes += (end.sections[0].bits - start.sections[0].bits) / 8.0;
    totals.corrections += stats.corrections;
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let players = path.as_deref().map_or_else(|| Ok(aim::generated()), aim::recorded)?;
    println!("Bytes a second, with aim from {}.\n", path.as_deref().unwrap_or("a generator"));
    println!(
        "| Case | Packets | Moves | ServerMove | Share | With headers | ServerMove | Share | Corrections | Stalled | Delay, ms |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    let usual = Case {
        tick_rate: 60,
        moves_per_packet: 1,
        has_send_rate: false,
        loss: 0.0,
        check: Check::Checksum,
        most_copies: 6,
        is_idle: false,
    };
    for (name, case) in [
        ("60 Hz", usual),
        ("30 Hz", Case { tick_rate: 30, ..usual }),
        ("60 Hz, two moves a packet", Case { moves_per_packet: 2, ..usual }),
        ("The same by a send rate", Case { moves_per_packet: 2, has_send_rate: true, ..usual }),
        ("60 Hz, by tolerance", Case { check: Check::Tolerance(0.02), ..usual }),
        ("60 Hz, 1% loss", Case { loss: 0.01, ..usual }),
        ("60 Hz, 5% loss", Case { loss: 0.05, ..usual }),
        ("60 Hz, 5% loss, `copies(1..=2)`", Case { loss: 0.05, most_copies: 2, ..usual }),
        ("60 Hz, 5% loss, `copies(1..=1)`", Case { loss: 0.05, most_copies: 1, ..usual }),
        ("60 Hz, idle", Case { is_idle: true, ..usual }),
    ] {
        let mut totals = Totals::default();
        players.iter().zip(1..).try_for_each(|(aims, seed)| play(case, aims, seed, &mut totals))?;
        let Totals { seconds, packets, bytes, move_bytes, unreal_bytes, corrections, .. } = totals;
        let [packets, all, own, unreal] =
            [packets, bytes, move_bytes, unreal_bytes].map(|it| it / seconds);
        let unreal_all = unreal + all - own;
        println!(
            "| {name} | {packets:.0} | {own:.0} | {unreal:.0} | {:.0}% | {all:.0} | {unreal_all:.0} | {:.1}% | {corrections} | {:.1}% | {:.0} |",
            100.0 * own / unreal,
            100.0 * all / unreal_all,
            100.0 * totals.stalled_seconds / seconds,
            1000.0 * totals.delay / seconds,
        );
    }
    Ok(())
}
