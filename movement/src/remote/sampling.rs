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

/// For how many seconds after a change of base the timeline's own smoothing is not trusted: it
/// blends numbers, and knows nothing of what they are relative to.
const WARY_SECONDS: f64 = 0.25;

/// Whose timeline is read.
#[derive(Clone, Copy)]
pub(super) enum Eye<'a> {
    Client(&'a Client, Time),
    Rewind(&'a Server, ClientId, Frame),
}

/// One picture of the world.
pub(super) struct Sight<'a, W: ?Sized> {
    pub eye: Eye<'a>,
    /// The render time.
    pub moment: Moment,
    pub tick_rate: f64,
    pub world: &'a W,
    /// The moment at which the world's moving bodies are taken.
    pub world_moment: Moment,
}

pub(super) struct Seen {
    pub pose: Pose,
    pub placement: Placement,
    /// Whether it is between two states with different bases.
    pub is_changing_base: bool,
}

impl<W: Collision + ?Sized> Sight<'_, W> {
    pub fn look<T: Placed>(&self, actor: Actor<T>) -> Result<Option<Seen>, Error> {
        self.look_within(actor, MAX_ATTACHMENT_DEPTH)
    }

    pub fn in_world<T: Placed>(&self, placement: Placement) -> Option<Pose> {
        let base = self.base_within::<T>(placement.base(), MAX_ATTACHMENT_DEPTH)?;
        Some(base.compose(&placement.local()?))
    }

    pub fn seconds_since(&self, earlier: Moment) -> f64 {
        self.moment.ticks_since(earlier) / self.tick_rate
    }

    fn look_within<T: Placed>(&self, actor: Actor<T>, depth: usize) -> Result<Option<Seen>, Error> {
        let sample = self.eye.details(actor)?;
        let (from, to) = (sample.from.placement(), sample.to.as_ref().map(T::placement));
        if from.local().is_none()
            && let Some(placement) = self.eye.predicted(actor)
        {
            return Ok(self.seen_at::<T>(placement, false, depth));
        }
        let earlier = self.moment.offset(-WARY_SECONDS * self.tick_rate);
        let is_alike = |other: Placement| {
            other.base() == from.base() && other.local().is_some() == from.local().is_some()
        };
        let is_changing_base = to.is_some_and(|to| !is_alike(to));
        let is_settled = !is_changing_base && self.eye.at(actor, earlier).is_none_or(is_alike);

        let placement = match sample.motion {
            _ if is_settled => sample.value.placement(),
            Motion::Extrapolated => from.after(self.seconds_since(sample.from_moment)),
            _ => to.map_or(from, |to| self.blend::<T>(from, to, sample.share, depth)),
        };
        Ok(self.seen_at::<T>(placement, is_changing_base, depth))
    }

    fn seen_at<T: Placed>(
        &self,
        placement: Placement,
        is_changing_base: bool,
        depth: usize,
    ) -> Option<Seen> {
        let pose = self.base_within::<T>(placement.base(), depth)?.compose(&placement.local()?);
        Some(Seen { pose, placement, is_changing_base })
    }

    /// Blends in the world, and gives the result relative to the later base.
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
                let parent = self.eye.find::<T>(parent)?;
                Some(self.look_within(parent, depth.checked_sub(1)?).ok()??.pose)
            }
        }
    }
}

impl Eye<'_> {
    fn details<T: Placed>(self, actor: Actor<T>) -> Result<Sample<T>, Error> {
        match self {
            Self::Client(client, now) => client.sample_details(actor, now),
            Self::Rewind(server, client, frame) => server.rewind_details(client, actor, frame),
        }
    }

    fn at<T: Placed>(self, actor: Actor<T>, moment: Moment) -> Option<Placement> {
        let value = match self {
            Self::Client(client, _) => client.sample_at::<T>(actor, moment),
            Self::Rewind(server, client, _) => server.rewind(client, actor, moment),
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
            Self::Rewind(server, ..) => {
                server.get::<T>(id).map(|_| id.into()).or_else(|_| server.subobject(id)).ok()
            }
        }
    }
}
