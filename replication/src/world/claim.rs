//! A state that a client sends of an object that it writes, and the server's answer.

use std::{any::Any, time::Duration};

use tickwire_codec::NetId;

use crate::{ClientId, Moment};

/// A client's new state of an object, for a [validator](crate::Server::set_validator) to judge.
#[derive(Debug)]
#[non_exhaustive]
pub struct Claim<'a, T> {
    /// The client.
    pub client: ClientId,
    /// The actor or subobject.
    pub id: NetId,
    /// Its value on the server.
    pub current: &'a T,
    /// What the client makes of it.
    pub proposed: &'a T,
    /// The time since the object last changed. Whatever the client's clock says, the times of the
    /// changes that stand add up to no more than real time and half a second.
    pub elapsed: Duration,
    /// Whether the client calls the move a [teleport](crate::Client::teleport).
    pub is_teleport: bool,
    /// When the state was true, in ticks of the client's own clock.
    pub owner_time: Moment,
    /// The moment of the server's timeline at which it is shown.
    pub time: Moment,
}

/// A validator's answer. After any but the first, the client is [corrected](crate::ClientEvent::Corrected).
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
    pub owner_time: Moment,
    pub time: Moment,
}

/// Takes the current value and the proposed one, which it may change.
pub(crate) type Validator =
    Box<dyn FnMut(Particulars, &dyn Any, &mut dyn Any) -> Verdict<()> + Send + Sync>;

pub(crate) fn erase<T: 'static>(
    mut judge: impl FnMut(&Claim<'_, T>) -> Verdict<T> + Send + Sync + 'static,
) -> Validator {
    Box::new(
        move |Particulars { client, id, elapsed, is_teleport, owner_time, time },
              current,
              proposed| {
            let Some((current, proposed)) =
                current.downcast_ref().zip(proposed.downcast_mut::<T>())
            else {
                return Verdict::Refuse;
            };
            match judge(&Claim {
                client,
                id,
                current,
                proposed,
                elapsed,
                is_teleport,
                owner_time,
                time,
            }) {
                Verdict::Accept => Verdict::Accept,
                Verdict::Change(changed) => {
                    *proposed = changed;
                    Verdict::Change(())
                }
                Verdict::Refuse => Verdict::Refuse,
            }
        },
    )
}
