//! What the program needs of a way of predicting, and the library's way as one of them.

use anyhow::Result;
use rapier3d::math::Vector;
use soccer::{Controls, Event, Host, Phase, Piece, Player, Score};
use tickwire::{
    Moment,
    movement::{BodyKey, EventStage, Pose},
    prelude::*,
};

use crate::options::Options;

/// Makes a tick's controls from the player's car and all pieces.
pub type Driver<'a> = &'a mut dyn FnMut(&Piece, &[Piece]) -> Controls;

/// The two ends of a match.
pub trait Ends {
    type Host;
    type Player;

    fn protocol() -> Result<Protocol>;

    /// Starts a match in which each client has a car.
    fn host(server: &mut Server, clients: &[ClientId], options: &Options) -> Result<Self::Host>;

    fn player(protocol: &Protocol, options: &Options) -> Result<Self::Player>;

    /// The pieces and the score.
    fn actors(host: &Self::Host) -> (Vec<Actor<Piece>>, Actor<Score>);

    /// Plays a tick on the server.
    fn tick(host: &mut Self::Host, now: Time, server: &mut Server) -> Result<Vec<Event>>;

    /// Plays a frame on a client, which draws nothing until it has its car.
    fn frame(
        player: &mut Self::Player,
        now: Time,
        client: &mut Client,
        driver: Driver,
    ) -> Result<Option<View>>;
}

/// What a player has seen in one frame.
pub struct View {
    pub pieces: Vec<DrawnPiece>,
    /// Whether the pieces stand for a kick-off, to which they have jumped on purpose.
    pub is_kick_off: bool,
    /// Whether the player's car has hit the ball, as the client predicts it.
    pub has_touched: bool,
    /// Where the player's car was before a correction, and after it.
    pub correction: Option<[Vector; 2]>,
    /// How many ticks the client has stepped again, in all frames so far.
    pub replayed_ticks: u64,
}

#[derive(Clone, Copy)]
pub struct DrawnPiece {
    pub actor: NetId,
    pub piece: Piece,
    pub is_own: bool,
    pub position: Vector,
    /// The moment of the server's timeline that it is drawn at.
    pub moment: Moment,
    /// How far it has moved by itself since the last frame, as the client now believes.
    pub motion: Vector,
}

pub fn position_of(pose: Pose) -> Vector {
    pose.position().map(|it| it as f32).into()
}

/// Every client predicts all cars and the ball.
pub struct Together;

impl Ends for Together {
    type Host = Host;
    type Player = Player;

    fn protocol() -> Result<Protocol> {
        Ok(soccer::protocol()?)
    }

    fn host(server: &mut Server, clients: &[ClientId], options: &Options) -> Result<Host> {
        let mut host = Host::new(server, options.players, options.seed)?;
        host.physics = options.physics();
        for &client in clients {
            host.seat(server, client)?;
        }
        Ok(host)
    }

    fn player(protocol: &Protocol, options: &Options) -> Result<Player> {
        Ok(Player { physics: options.physics(), ..Player::new(protocol)? })
    }

    fn actors(host: &Host) -> (Vec<Actor<Piece>>, Actor<Score>) {
        (host.bodies.bodies().collect(), host.score)
    }

    fn tick(host: &mut Host, now: Time, server: &mut Server) -> Result<Vec<Event>> {
        Ok(host.update(now, server)?.into_iter().map(|it| it.event).collect())
    }

    fn frame(
        player: &mut Player,
        now: Time,
        client: &mut Client,
        driver: Driver,
    ) -> Result<Option<View>> {
        let last_moment = player.rollback.moment();
        let events = player.update(now, client, driver)?;
        let Player { rollback, physics, poses } = player;
        let (Some(seat), Some(moment)) = (rollback.seat(), rollback.moment()) else {
            return Ok(None);
        };
        let last_moment = last_moment.unwrap_or(moment);
        let pieces = rollback.bodies().iter().filter_map(|body| {
            let at = |moment| rollback.pose_at(body.key(), moment, physics).map(position_of);
            // After a very long frame, the last one is older than the prediction's history.
            let seconds = moment.ticks_since(last_moment) as f32 / soccer::TICK_RATE as f32;
            let straight_on = Vector::from(body.state.velocity) * seconds;
            Some(DrawnPiece {
                actor: body.actor()?,
                piece: body.state,
                is_own: body.actor() == Some(seat.actor),
                position: position_of(poses.get(body.key())?),
                moment,
                motion: at(moment).zip(at(last_moment)).map_or(straight_on, |(to, from)| to - from),
            })
        });
        let states = rollback.bodies().iter().map(|body| &body.state);
        let touch = (Event::Touch, BodyKey::from(seat.actor), EventStage::Predicted);
        Ok(Some(View {
            pieces: pieces.collect(),
            is_kick_off: rollback
                .tick()
                .is_some_and(|it| Phase::of(states, it) == Phase::Countdown),
            has_touched: events.iter().any(|it| (it.event, it.body, it.stage) == touch),
            correction: rollback.correction().map(|poses| poses.map(position_of)),
            replayed_ticks: rollback.stats().replayed_ticks,
        }))
    }
}
