//! From a placement's timeline to a pose in the world, alike on a client and in the server's rewind.

use tickwire_replication::{
    Actor, Client, ClientId, Error, Frame, Moment, Motion, NetId, Sample, Server, Time,
};

use crate::{
    collision::queries::Collision,
    limits::MAX_ATTACHMENT_DEPTH,
    placement::{Base, Placed, Placement},
    pose::Pose,
};

/// For this long after a change of base, placements are blended here and not by replication, which
/// would blend positions that are relative to different bases.
const BASE_CHANGE_SECONDS: f64 = 0.25;

/// Where a placement's timeline is read from: a client's own, or the server's copy of what a client
/// was sent.
#[derive(Clone, Copy)]
pub(super) enum TimelineSource<'a> {
    Client(&'a Client, Time),
    Rewind(&'a Server, ClientId, Frame),
    /// The server's own values.
    Present(&'a Server),
}

/// Samples actors' poses in the world for one frame.
pub(super) struct Sampler<'a, W: ?Sized> {
    pub source: TimelineSource<'a>,
    /// The render time.
    pub moment: Moment,
    pub tick_rate: f64,
    pub world: &'a W,
    /// The moment at which the world's moving bodies are taken.
    pub world_moment: Moment,
}

/// An actor in one frame.
pub(super) struct Sampled {
    pub pose: Pose,
    pub placement: Placement,
    /// Whether the actor is between two states with different bases.
    pub is_changing_base: bool,
}

impl<W: Collision + ?Sized> Sampler<'_, W> {
    pub fn sample<T: Placed>(&self, actor: Actor<T>) -> Result<Option<Sampled>, Error> {
        self.sample_within(actor, MAX_ATTACHMENT_DEPTH)
    }

    pub fn in_world<T: Placed>(&self, placement: Placement) -> Option<Pose> {
        let base = self.base_within::<T>(placement.base(), MAX_ATTACHMENT_DEPTH)?;
        Some(base.compose(&placement.local()?))
    }

    pub fn seconds_since(&self, earlier: Moment) -> f64 {
        self.moment.ticks_since(earlier) / self.tick_rate
    }

    fn sample_within<T: Placed>(
        &self,
        actor: Actor<T>,
        depth: usize,
    ) -> Result<Option<Sampled>, Error> {
        let sample = self.source.details(actor)?;
        let (from, to) = (sample.from.placement(), sample.to.as_ref().map(T::placement));
        if from.local().is_none()
            && let Some(placement) = self.source.predicted(actor)
        {
            return Ok(self.sampled_at::<T>(placement, false, depth));
        }
        let earlier = self.moment.offset(-BASE_CHANGE_SECONDS * self.tick_rate);
        let has_same_base = |other: Placement| {
            other.base() == from.base() && other.local().is_some() == from.local().is_some()
        };
        let is_changing_base = to.is_some_and(|to| !has_same_base(to));
        let has_steady_base =
            !is_changing_base && self.source.at(actor, earlier).is_none_or(has_same_base);

        let placement = match sample.motion {
            _ if has_steady_base => sample.value.placement(),
            Motion::Extrapolated => from.after(self.seconds_since(sample.from_moment)),
            _ => to.map_or(from, |to| self.blend::<T>(from, to, sample.share, depth)),
        };
        Ok(self.sampled_at::<T>(placement, is_changing_base, depth))
    }

    fn sampled_at<T: Placed>(
        &self,
        placement: Placement,
        is_changing_base: bool,
        depth: usize,
    ) -> Option<Sampled> {
        let pose = self.base_within::<T>(placement.base(), depth)?.compose(&placement.local()?);
        Some(Sampled { pose, placement, is_changing_base })
    }

    /// Blends two placements in world space, and gives the result relative to the later one's base.
    fn blend<T: Placed>(
        &self,
        from: Placement,
        to: Placement,
        share: f64,
        depth: usize,
    ) -> Placement {
        let poses = |it: Placement| self.base_within::<T>(it.base(), depth).zip(it.local());
        match (poses(from), poses(to)) {
            (Some((old_base, old)), Some((base, new))) => {
                to.moved_to(old_base.compose(&old).relative_to(&base).blend(&new, share))
            }
            (None, _) => to,
            (_, None) => from,
        }
    }

    fn base_within<T: Placed>(&self, base: Base, depth: usize) -> Option<Pose> {
        match base {
            Base::World => Some(Pose::IDENTITY),
            Base::Body(body) => self.world.pose_at(body, self.world_moment),
            Base::Actor(parent) => {
                let parent = self.source.find::<T>(parent)?;
                Some(self.sample_within(parent, depth.checked_sub(1)?).ok()??.pose)
            }
        }
    }
}

impl TimelineSource<'_> {
    fn details<T: Placed>(self, actor: Actor<T>) -> Result<Sample<T>, Error> {
        match self {
            Self::Client(client, now) => client.sample_details(actor, now),
            Self::Rewind(server, client, frame) => server.rewind_details(client, actor, frame),
            Self::Present(server) => {
                Ok(Sample::exact(server.get(actor)?.clone(), server.next_tick().into()))
            }
        }
    }

    fn at<T: Placed>(self, actor: Actor<T>, moment: Moment) -> Option<Placement> {
        let value = match self {
            Self::Client(client, _) => client.sample_at::<T>(actor, moment),
            Self::Rewind(server, client, _) => server.rewind(client, actor, moment),
            Self::Present(server) => server.get(actor).cloned(),
        };
        value.ok().map(|value| value.placement())
    }

    /// In a rewind, the placement of an actor that the client predicts and so was not sent. It was
    /// drawn at the moves that are running now, which came in the same packets as the shot.
    fn predicted<T: Placed>(self, actor: Actor<T>) -> Option<Placement> {
        let Self::Rewind(server, client, _) = self else { return None };
        let value = server.get(actor).ok().filter(|_| server.owner_of(actor) == Ok(Some(client)));
        value.map(T::placement)
    }

    /// The `T` that an actor is or has.
    fn find<T: Placed>(self, id: NetId) -> Option<Actor<T>> {
        match self {
            Self::Client(client, _) => client.downcast(id).or_else(|| client.subobject(id).ok()),
            Self::Rewind(server, ..) | Self::Present(server) => {
                server.get::<T>(id).map(|_| id.into()).or_else(|_| server.subobject(id)).ok()
            }
        }
    }
}
