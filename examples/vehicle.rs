//! A predicted vehicle with a `Simulation` of its own, which skids on oil that only the server knows.
//!
//! `cargo run --example vehicle`

use std::{error::Error, time::Duration};

use tickwire::{
    harness::{Conditions, Harness},
    movement::*,
    prelude::*,
};

const UP: [f64; 3] = [0.0, 1.0, 0.0];

/// The settings, which are alike on every end.
struct Kart {
    power: f64,
    drag: f64,
    wheelbase: f64,
}

#[derive(Wire, Clone, Default, PartialEq)]
struct KartState {
    #[wire(step = 0.0001)]
    position: [f64; 2],
    #[wire(angle, bits = 20)]
    heading: f64,
    #[wire(step = 0.0001)]
    speed: f64,
}

/// The ranges are all the bounds that a cheating client needs.
#[derive(Wire, Clone, Default, PartialEq)]
struct Pedals {
    #[wire(range = -1..=1, bits = 6)]
    throttle: f64,
    #[wire(range = -1..=1, bits = 8)]
    steering: f64,
}

struct Track {
    /// Where along x the oil begins and ends.
    oil: std::ops::Range<f64>,
}

impl KartState {
    fn velocity(&self) -> [f64; 2] {
        [self.heading.sin(), self.heading.cos()].map(|part| part * self.speed)
    }

    fn pose(&self) -> Pose {
        Pose::at([self.position[0], 0.0, self.position[1]]).turned(UP, self.heading)
    }
}

impl Simulation for Kart {
    type State = KartState;
    type Input = Pedals;
    type Event = ();
    type World<'a> = Track;

    fn step(
        &self,
        kart: &mut KartState,
        pedals: &Pedals,
        context: &Context<Track>,
        _: &mut Vec<()>,
    ) {
        let seconds = context.duration.as_secs_f64();
        let grip = if context.world.oil.contains(&kart.position[0]) { 0.2 } else { 1.0 };
        kart.speed += pedals.throttle * self.power * grip * seconds;
        // Rolling resistance brings it to a full stop, after which its driver sends nothing.
        let loss = (self.drag * kart.speed.abs() + 1.0) * seconds;
        kart.speed -= kart.speed.clamp(-loss, loss);
        kart.heading += 0.5 * pedals.steering * grip * kart.speed / self.wheelbase * seconds;
        let velocity = kart.velocity();
        kart.position = [0, 1].map(|axis| kart.position[axis] + velocity[axis] * seconds);
    }

    fn settings(&self, settings: &mut SharedSettings) {
        settings.add("power", self.power);
        settings.add("drag", self.drag);
        settings.add("wheelbase", self.wheelbase);
    }

    fn pose(&self, kart: &KartState, _: &Track, _: Tick) -> Option<Pose> {
        Some(kart.pose())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // `sin` may differ between platforms, so the ends are compared by distance and not by checksum.
    let kart = Kart { power: 12.0, drag: 0.7, wheelbase: 1.8 };
    let movement = Movement::new(kart).check(Check::Tolerance(0.02));
    let protocol =
        movement.register(Protocol::builder().tick_rate(60).actor::<Placement>()).build()?;

    let mut harness = Harness::new(Server::new(&protocol), 7);
    let link = Conditions::new().round_trip(Duration::from_millis(120));
    let peer = harness.join(link.jitter(Duration::from_millis(20)).loss(0.02))?;
    let driver = harness.client_id(peer).ok_or("the client has left")?;

    let mut moves = MoveServer::new(&movement, &protocol)?;
    let kart = harness.server_mut().spawn(Placement::default())?;
    moves.insert(harness.server_mut(), kart, KartState::default(), driver)?;
    let mut predictor = Predictor::new(&movement, &protocol)?;

    let (clean, mut track) = (Track { oil: 0.0..0.0 }, Track { oil: 0.0..0.0 });
    for second in 0..16 {
        if second == 6 {
            assert_eq!(predictor.stats().corrections, 0);
            println!("The server spills oil.");
            track.oil = 5.0..8.0;
        }
        let throttle = if second < 10 { 1.0 } else { 0.0 };
        for _ in 0..60 {
            let now = harness.now();
            let pedals = |_: &_| Pedals { throttle, steering: 0.4 * throttle };
            predictor.update(now, harness.client_mut(peer), &clean, pedals)?;

            moves.update(now, harness.server_mut(), &track)?;
            moves.publish(harness.server_mut(), |kart, placement: &mut Placement| {
                let [x, z] = kart.velocity();
                *placement = Placement::at(kart.pose()).moving([x, 0.0, z]);
            })?;
            harness.tick();
        }
        let drawn = predictor.drawn(harness.now()).ok_or("the driver has no control")?;
        let MoveStats { moves, corrections, .. } = predictor.stats();
        println!("at {:6.2?} after {moves} moves and {corrections} corrections", drawn.position());
    }

    let (predicted, truth) = predictor.pose().zip(moves.pose(kart)).ok_or("the kart is nowhere")?;
    assert!(predictor.stats().corrections > 0 && predicted.distance(&truth) < 0.03);
    Ok(())
}
