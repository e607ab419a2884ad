//! What is drawn while control of an actor passes on.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

/// A client that draws one actor, whoever controls it.
struct Screen {
    peer: Peer,
    predictor: Predictor<Cart>,
    proxy: Proxy,
    last: Option<Pose>,
    longest_step: f64,
}

struct Handover {
    harness: Harness,
    move_server: MoveServer<Cart>,
    pawn: NetId,
    screens: [Screen; 3],
}

impl Handover {
    /// Ends with the first client driving at the top speed plus `boost`.
    fn new(boost: u8, link: Conditions, mode: ProxyMode) -> Self {
        let protocol = honest().register(builder()).build().unwrap();
        let mut harness = Harness::new(Server::new(&protocol), 1);
        let pawn = harness.server_mut().spawn(Pawn).unwrap().id();
        let proxy = Proxy::new(harness.server().subobject(pawn).unwrap()).mode(mode);
        let screens = [(); 3].map(|()| Screen {
            peer: harness.join(link.clone()).unwrap(),
            predictor: Predictor::new(&honest(), &protocol).unwrap(),
            proxy: proxy.clone(),
            last: None,
            longest_step: 0.0,
        });
        harness.run(60);
        let mut move_server = MoveServer::new(&honest(), &protocol).unwrap();
        let (start, driver) =
            (CartState { boost, ..CartState::default() }, harness.client_id(screens[0].peer));
        move_server.insert(harness.server_mut(), pawn, start, driver.unwrap()).unwrap();
        let mut handover = Self { harness, move_server, pawn, screens };
        (0..6 * RATE).for_each(|_| drop(handover.tick()));
        handover
    }

    /// Returns what each screen draws of the actor.
    fn tick(&mut self) -> [Vec<Pose>; 3] {
        let now = self.harness.now();
        let pictures = self.screens.each_mut().map(|screen| {
            let client = self.harness.client_mut(screen.peer);
            screen.predictor.update(now, client, &OPEN, |_| FORWARD).unwrap();
            let shown = screen.proxy.update(now, client, &()).unwrap().map(|shown| shown.drawn);
            screen.predictor.drawn(now).into_iter().chain(shown).collect()
        });
        self.move_server.update(now, self.harness.server_mut(), &OPEN).unwrap();
        honest().simulation().publish(&self.move_server, self.harness.server_mut(), &OPEN);
        self.harness.tick();
        pictures
    }

    fn hand_to(&mut self, screen: Option<usize>) {
        let client = screen.and_then(|n| self.harness.client_id(self.screens[n].peer));
        let controller = client.map_or(Controller::Server, Controller::Client);
        self.move_server.set_controller(self.harness.server_mut(), self.pawn, controller).unwrap();
        if screen.is_none() {
            self.move_server.set_input(self.pawn, FORWARD).unwrap();
        }
    }

    /// Checks that every screen draws the actor exactly once in every frame.
    fn watch(&mut self, ticks: u64) {
        for tick in 0..ticks {
            let pictures = self.tick();
            for (n, (screen, picture)) in self.screens.iter_mut().zip(pictures).enumerate() {
                let [pose] = picture[..] else { panic!("screen {n}, tick {tick}: {picture:?}") };
                let step = screen.last.replace(pose).map_or(0.0, |last| last.distance(&pose));
                screen.longest_step = screen.longest_step.max(step);
            }
        }
    }
}

#[test]
fn a_handover_is_blended_on_every_screen_at_any_speed() {
    use ProxyMode::*;
    for (boost, round_trip, mode) in [
        (0, 50, Interpolate),
        (0, 150, Interpolate),
        (0, 300, Interpolate),
        (34, 150, Interpolate),
        (0, 150, Simulate),
    ] {
        let link = Conditions::new().round_trip(millis(round_trip)).jitter(millis(10));
        let mut handover = Handover::new(boost, link, mode);
        handover.watch(1);
        for next in [Some(1), None, Some(0)] {
            handover.hand_to(next);
            handover.watch(5 * RATE);
        }
        // A jump would be the way of a round trip and the back time, in one frame.
        let speed = TOP_SPEED + f64::from(boost);
        let jump = speed * (round_trip + 100) as f64 / 1000.0;
        let steps = handover.screens.each_ref().map(|screen| screen.longest_step);
        assert!(
            steps.iter().all(|&step| step < jump / 3.0),
            "{speed} {round_trip} {mode:?}: {steps:?}"
        );
    }
}

#[test]
fn a_handover_with_a_teleport_is_drawn_as_a_jump() {
    let mut handover = Handover::new(0, distant(), ProxyMode::Interpolate);
    handover.watch(1);
    let far = |cart: &mut CartState| cart.position[0] += 100.0;
    handover.move_server.teleport(handover.harness.server_mut(), handover.pawn, far).unwrap();
    handover.hand_to(Some(1));
    handover.watch(RATE);
    assert!(handover.screens.iter().all(|screen| screen.longest_step > 95.0));
}
