//! Lag compensation: where a client drew an actor when it fired.

use tickwire_replication::{Actor, ClientId, Frame, Moment, Server, Tick};

use crate::{
    collision::queries::Collision,
    error::MoveError,
    placement::Placed,
    pose::Pose,
    remote::sampling::{Sampler, TimelineSource},
};

/// Where a client's interpolating [`Proxy`](crate::Proxy) had an actor in a frame, for a hit scan.
///
/// The world's moving bodies are taken at `world_moment`: the frame's own for
/// [`Proxy::update`](crate::Proxy::update), or the move's [tick](crate::MoveEvent::tick) if the
/// client draws them with its predicted actor. It fails where `Server::rewind` does.
///
/// An actor that the client predicts, such as the other player of a split screen, is where it was
/// last published.
pub fn rewind_pose<T: Placed, W: Collision + ?Sized>(
    server: &Server,
    client: ClientId,
    actor: Actor<T>,
    frame: Frame,
    world: &W,
    world_moment: impl Into<Moment>,
) -> Result<Option<Pose>, MoveError> {
    let sampler = Sampler {
        source: TimelineSource::Rewind(server, client, frame),
        moment: frame.moment(),
        tick_rate: server.protocol().tick_rate(),
        world,
        world_moment: world_moment.into(),
    };
    Ok(sampler.sample(actor)?.map(|sampled| sampled.pose))
}

/// Where the `shooter` drew an actor in its frame, or without one where the actor is now.
pub(crate) fn seen_pose<T: Placed, W: Collision + ?Sized>(
    server: &Server,
    shooter: Option<(ClientId, Frame)>,
    actor: Actor<T>,
    world: &W,
    world_tick: Tick,
) -> Option<Pose> {
    match shooter {
        Some((client, frame)) => {
            rewind_pose(server, client, actor, frame, world, world_tick).ok()?
        }
        None => {
            let (moment, tick_rate) = (world_tick.into(), server.protocol().tick_rate());
            let source = TimelineSource::Present(server);
            let sampler = Sampler { source, moment, tick_rate, world, world_moment: moment };
            Some(sampler.sample(actor).ok()??.pose)
        }
    }
}
