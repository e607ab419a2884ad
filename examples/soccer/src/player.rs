//! A client's side of a match: it predicts the pieces, and says where to draw them.

use tickwire::{
    movement::{
        MoveError, Pose, Poses,
        rollback::{PredictedBodyEvent, RollbackClient},
    },
    prelude::*,
};

use crate::{
    driving::Controls,
    physics::Physics,
    piece::Piece,
    protocol::{Score, rollback},
    rules::{Event, Phase, Soccer},
};

/// A player, who drives the car that the server gives it, or else watches.
pub struct Player {
    /// The prediction of the cars and the ball.
    pub rollback: RollbackClient<Soccer>,
    /// The world in which they are stepped.
    pub physics: Physics,
    /// Where to draw them.
    pub poses: Poses<Piece>,
}

impl Player {
    /// A player that has no car yet.
    pub fn new(protocol: &Protocol) -> Result<Self, MoveError> {
        let rollback = RollbackClient::new(&rollback(), protocol)?;
        Ok(Self { rollback, physics: Physics::new(), poses: Poses::new() })
    }

    /// Plays one frame, and returns the events that it has predicted, confirmed or cancelled. Call it
    /// after the frame's packets and before `Client::update`.
    ///
    /// `controls` is asked once for each tick. It is given the player's car, and all pieces as the last
    /// frame had them.
    pub fn update(
        &mut self,
        now: Time,
        client: &mut Client,
        mut controls: impl FnMut(&Piece, &[Piece]) -> Controls,
    ) -> Result<Vec<PredictedBodyEvent<Event>>, MoveError> {
        let pieces: Vec<_> = self.rollback.bodies().iter().map(|body| body.state).collect();
        self.rollback.update(now, client, &self.physics, |car| controls(car, &pieces))?;
        self.poses.update(now, client, &())?;
        Ok(std::iter::from_fn(|| self.rollback.poll_event()).collect())
    }

    /// The player's own car, as predicted.
    pub fn car(&self) -> Option<&Piece> {
        self.rollback.state()
    }

    /// Each piece as the server last sent it, with where to draw it in this frame.
    pub fn drawn(&self, client: &Client) -> impl Iterator<Item = (Piece, Pose)> {
        self.poses.iter().filter_map(|drawn| Some((client.get(drawn.actor?).ok()?, drawn.pose)))
    }

    /// The phase of the match in this frame, once the client has heard from the server.
    pub fn phase(&self, client: &Client) -> Option<Phase> {
        let pieces: Vec<_> = self.drawn(client).map(|(piece, _)| piece).collect();
        Some(Phase::of(&pieces, self.poses.moment()?.tick()))
    }

    /// The score.
    pub fn score(&self, client: &Client) -> Score {
        client.actors().find_map(|score| client.get(score).ok()).unwrap_or_default()
    }
}
