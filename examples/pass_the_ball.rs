//! Two clients pass a ball between them. Whoever has it moves it, and the server only judges.
//!
//! The test harness stands in for a network with 100 ms round trip, jitter and loss.

use std::{error::Error, time::Duration};

use tickwire::{
    Authority, Claim, Direction, Verdict,
    harness::{Conditions, Harness},
    prelude::*,
    transform::Transform2,
};

type Ball = Transform2;

/// The ball has reached the other player's half.
#[derive(Wire)]
struct Pass;

const FRAME_RATE: f64 = 60.0;
const SPEED: f32 = 8.0;
/// Where the players stand, left and right.
const REACH: f32 = 10.0;

struct Player {
    /// -1 on the left, and 1 on the right.
    side: f32,
    /// The ball, while this player moves it.
    ball: Option<Ball>,
    has_passed: bool,
    /// Where the ball was last drawn, and the longest step from one frame to the next.
    drawn: Option<f32>,
    longest_step: f32,
}

impl Player {
    fn frame(
        &mut self,
        client: &mut Client,
        ball: Actor<Ball>,
        now: Time,
    ) -> Result<(), tickwire::Error> {
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::AuthorityGained { behind, .. } => {
                    (self.ball, self.has_passed) = (Some(client.get(ball)?), false);
                    self.roll(behind.as_secs_f32());
                }
                ClientEvent::Corrected { .. } => self.ball = Some(client.get(ball)?),
                ClientEvent::AuthorityLost { .. } => self.ball = None,
                _ => {}
            }
        }
        self.roll(1.0 / FRAME_RATE as f32);
        if let Some(own) = &self.ball {
            client.set(ball, own)?;
            let is_across = own.position[0] * self.side < 0.0 && own.velocity[0] * self.side < 0.0;
            if is_across && !std::mem::replace(&mut self.has_passed, true) {
                client.call(ball, &Pass)?;
            }
        }

        let x = client.sample(ball, now)?.position[0];
        self.longest_step = self.longest_step.max((x - self.drawn.replace(x).unwrap_or(x)).abs());
        Ok(())
    }

    /// Rolls the ball on, and kicks it back once it is here.
    fn roll(&mut self, seconds: f32) {
        let Some(ball) = &mut self.ball else { return };
        ball.position[0] += ball.velocity[0] * seconds;
        if ball.position[0] * self.side >= REACH {
            ball.velocity[0] = -self.side * SPEED;
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let protocol = Protocol::builder().actor::<Ball>().rpc::<Pass>(Direction::ToServer).build()?;
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let link = Conditions::new()
        .round_trip(Duration::from_millis(100))
        .jitter(Duration::from_millis(15))
        .loss(0.03);
    let peers = [harness.join(link.clone())?, harness.join(link)?];
    let ids: Vec<_> = harness.server().clients().collect();
    let mut players = [-1.0, 1.0].map(|side| Player {
        side,
        ball: None,
        has_passed: false,
        drawn: None,
        longest_step: 0.0,
    });

    let server = harness.server_mut();
    let ball = server.spawn_with(Ball::at([-REACH, 0.0]), |ball| ball.owner(ids[0]))?;
    server.set_authority(ball, Authority::Owner)?;
    server.set_validator(|claim: &Claim<Ball>| {
        let way = (claim.proposed.position[0] - claim.current.position[0]).abs();
        if way <= SPEED * 1.34 * claim.elapsed.as_secs_f32().min(1.0) + 0.02 {
            Verdict::Accept
        } else {
            Verdict::Refuse
        }
    });
    assert!(harness.settle(100));

    let mut passes = 0;
    for _ in 0..20 * 30 {
        let mut outcome = Ok(());
        let tick = harness.tick_with_frames(FRAME_RATE, |peer, client, now| {
            outcome = outcome
                .clone()
                .and(players[usize::from(peer == peers[1])].frame(client, ball, now));
        });
        outcome?;
        while let Some(event) = harness.server_mut().poll_event() {
            if let ServerEvent::Rpc { client, .. } = event {
                let other = ids[usize::from(client == Some(ids[0]))];
                harness.server_mut().configure(ball, |ball| ball.owner(other))?;
                println!("tick {tick}: the ball goes to {other}");
                passes += 1;
            }
        }
    }

    let usual_step = SPEED / FRAME_RATE as f32;
    for (id, player) in ids.iter().zip(&players) {
        println!(
            "{id} saw it move at most {:.2} m in a frame, where {usual_step:.2} m is usual",
            player.longest_step
        );
        assert!(player.longest_step < 3.0 * usual_step, "the ball jumped");
    }
    assert!(passes >= 7);
    Ok(())
}
