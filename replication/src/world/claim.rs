//! A state that a client sends of an object that it writes, and the server's answer.

use std::{any::Any, fmt, time::Duration};

use tickwire_codec::NetId;

use super::objects::World;
use crate::{
    base::{Actor, ClientId, Error, Moment},
    schema::State,
};

/// A client's new state of an object, for a [validator](crate::Server::set_validator) to judge.
pub struct Claim<'a, T> {
    /// The client.
    pub client: ClientId,
    /// The actor or subobject.
    pub id: NetId,
    /// Its value on the server.
    pub current: &'a T,
    /// What the client makes of it.
    pub proposed: &'a T,
    /// The time since the object last changed, but at most a second, or two of its update intervals.
    /// Whatever the client's clock says, the times of the
    /// changes that stand add up to no more than real time and half a second.
    pub elapsed: Duration,
    /// Whether the client calls the move a [teleport](crate::Client::teleport).
    pub is_teleport: bool,
    /// Whether the client did not send this state: it fell silent and has lost the object, and this is
    /// where other screens have carried the object to.
    pub is_extrapolated: bool,
    /// When the state was true, in ticks of the client's own clock.
    pub owner_moment: Moment,
    /// The moment of the server's timeline at which it is shown.
    pub moment: Moment,
    world: &'a World,
}

impl<T> Claim<'_, T> {
    /// The value of any object on the server, such as one that says whether the race is on.
    pub fn get<U: State>(&self, object: impl Into<Actor<U>>) -> Result<&U, Error> {
        self.world.get(object.into().id())
    }
}

impl<T: fmt::Debug> fmt::Debug for Claim<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim")
            .field("client", &self.client)
            .field("id", &self.id)
            .field("current", self.current)
            .field("proposed", self.proposed)
            .field("elapsed", &self.elapsed)
            .finish_non_exhaustive()
    }
}

/// A validator's answer. After any but the first, the client is [corrected](crate::ClientEvent::Corrected),
/// and the server's game [is told](crate::ServerEvent::Corrected).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict<T> {
    /// The state stands.
    Accept,
    /// This one does instead.
    Change(T),
    /// The object stays as it was.
    Refuse,
}

/// A claim without its values.
#[derive(Clone, Copy)]
pub(crate) struct Particulars {
    pub client: ClientId,
    pub id: NetId,
    pub elapsed: Duration,
    pub is_teleport: bool,
    pub is_extrapolated: bool,
    pub owner_moment: Moment,
    pub moment: Moment,
}

/// Takes the current value and the proposed one, which it may change.
pub(crate) type Validator =
    Box<dyn FnMut(&World, Particulars, &dyn Any, &mut dyn Any) -> Verdict<()> + Send + Sync>;

pub(crate) fn erase<T: 'static>(
    mut judge: impl FnMut(&Claim<'_, T>) -> Verdict<T> + Send + Sync + 'static,
) -> Validator {
    Box::new(move |world, particulars, current, proposed| {
        let Particulars { client, id, elapsed, is_teleport, is_extrapolated, owner_moment, moment } =
            particulars;
        let Some((current, proposed)) = current.downcast_ref().zip(proposed.downcast_mut::<T>())
        else {
            return Verdict::Refuse;
        };
        let claim = Claim {
            client,
            id,
            current,
            proposed,
            elapsed,
            is_teleport,
            is_extrapolated,
            owner_moment,
            moment,
            world,
        };
        match judge(&claim) {
            Verdict::Accept => Verdict::Accept,
            Verdict::Change(changed) => {
                *proposed = changed;
                Verdict::Change(())
            }
            Verdict::Refuse => Verdict::Refuse,
        }
    })
}
