//! A client's recording, played back with its own predicted actor in it.

use std::io::Cursor;

use tickwire_movement::{collision::Collision, *};
use tickwire_replication::{capture::*, harness::*, *};

use crate::{cart::*, character::*, rig::*};

type Killcam = Playback<Cursor<Vec<u8>>>;

fn start_recording<S: TestSimulation>(rig: &mut Rig<S>) -> Recorder<Vec<u8>> {
    rig.harness.client_mut(rig.peer).record(Vec::new(), RecorderConfig::new()).unwrap()
}

fn open<S: TestSimulation>(rig: &Rig<S>, recorder: Recorder<Vec<u8>>) -> Killcam {
    let config = PlaybackConfig::new().protocol(rig.harness.server().protocol());
    Playback::open(Cursor::new(recorder.finish().unwrap()), config).unwrap()
}

/// Plays on to `moment`, reading ahead as a game does.
fn play_to(killcam: &mut Killcam, start: Moment, moment: Moment) -> Time {
    let now = Time::from_nanos((moment.ticks_since(start) / RATE as f64 * 1e9) as u64);
    killcam.update(now).unwrap();
    now
}

#[test]
fn a_killcam_shows_the_players_own_actor_where_it_was_drawn_among_the_others() {
    for link in [Conditions::new(), distant(), jittery().loss(0.05)] {
        let mut rig = rig(honest(), link);
        let bot = rig.bot(CartState::default(), FORWARD);
        rig.rest(RATE);
        let (recorder, mut proxy, mut seen) = (start_recording(&mut rig), Proxy::new(bot), vec![]);
        for tick in 0..4 * RATE {
            let (now, throttle) = (rig.now(), (tick as f64 / 40.0).sin());
            rig.frame(now, |_| Controls { throttle, ..FORWARD });
            let poses = [rig.predictor.drawn(now).unwrap(), rig.show(rig.peer, &mut proxy).drawn];
            seen.push((rig.harness.client(rig.peer).render_time(now).unwrap(), poses));
            rig.tick_server();
        }

        let (mut killcam, mut proxies) =
            (open(&rig, recorder), [rig.placement(), bot].map(Proxy::new));
        let start = killcam.position();
        killcam.update(Time::ZERO).unwrap();
        for (moment, poses) in &seen[15..] {
            let now = play_to(&mut killcam, start, *moment);
            for (proxy, pose) in proxies.iter_mut().zip(poses) {
                let shown = proxy.update(now, killcam.client(), &()).unwrap().expect("it is there");
                assert!(shown.drawn.distance(pose) < 0.05, "{moment:?}: {shown:?} {pose:?}");
            }
        }
    }
}

#[test]
fn a_killcam_has_a_character_on_its_platform_and_in_its_posture() {
    let mut rig = walker([22.0, 0.3, 0.0], distant());
    let recorder = start_recording(&mut rig);
    rig.hold(&CharacterInput::new().with_crouch(true).with_aim(0.0, 0.5), 2 * RATE);

    let mut killcam = open(&rig, recorder);
    killcam.seek(killcam.position().offset(100.0)).unwrap();
    let client = killcam.client();
    let shown = Proxy::new(rig.placement()).update(Time::ZERO, client, &rig.server_world).unwrap();
    let carousel = rig.server_world.pose_at(CAROUSEL, killcam.position()).unwrap();
    let shown = shown.expect("it is there");
    assert_eq!(shown.placement.base(), Base::Body(CAROUSEL));
    assert!((shown.drawn.distance(&carousel) - 2.0).abs() < 0.1);
    let posture: Posture = client.get(client.subobject::<Posture>(rig.pawn).unwrap()).unwrap();
    assert!(posture.is_crouched() && (posture.pitch() - 0.5).abs() < 0.01, "{posture:?}");
}

#[test]
fn a_killcam_follows_the_actor_after_the_server_has_taken_it_over() {
    let mut rig = rig(honest(), distant());
    let recorder = start_recording(&mut rig);
    rig.hold(&FORWARD, RATE);
    rig.move_server.set_controller(rig.harness.server_mut(), rig.pawn, Controller::Server).unwrap();
    rig.rest(2 * RATE);

    let (mut killcam, mut proxy) = (open(&rig, recorder), Proxy::new(rig.placement()));
    let (start, mut last) = (killcam.position(), Pose::IDENTITY);
    killcam.update(Time::ZERO).unwrap();
    for tick in 10..170 {
        let now = play_to(&mut killcam, start, start.offset(tick.into()));
        last = proxy.update(now, killcam.client(), &()).unwrap().expect("it is there").drawn;
    }
    assert!(last.distance(&rig.move_server.pose(rig.pawn).unwrap()) < 0.01);
}
