use std::any::Any;

use tickwire_codec::NetId;

use super::{config::ActorConfig, delegation::Delegation, grid::Sphere, rows::RowId, space::Point};
use crate::{
    base::{ClientId, Moment, Tick},
    schema::{Audience, DynState, Relation, Schema, TypeIndex},
};

/// Where an object is kept. An index is used again after a despawn; an id never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectIndex(pub(super) u32);

impl ObjectIndex {
    /// No object. An `Option` would be twice as large, and connections hold many of these.
    pub const NONE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// When an object's row was true.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Timing {
    /// At whichever tick it is sent.
    #[default]
    Tick,
    /// On the client that writes it: at this moment of its own clock.
    Own(Moment),
    /// On the server, for an object that a client writes or has just written. Its clients learn that it
    /// `is_still` from a repeated row alone.
    Relayed { moment: Moment, is_still: bool },
}

/// An actor or a subobject.
pub(crate) struct Object {
    pub id: NetId,
    pub kind: TypeIndex,
    /// The quantised value, as of the last snapshot.
    pub row: RowId,
    /// The same, without the fields that are hidden from a client that has no relation to the object.
    pub public_row: RowId,
    /// The actor that it is, or belongs to.
    pub actor: ObjectIndex,
    pub parent: Option<ObjectIndex>,
    /// Whether it is a subobject that lives as long as its parent.
    pub is_static: bool,
    pub audience: Audience,
    /// The fields whose audience is not the schema's.
    pub field_audiences: Vec<(usize, Audience)>,
    pub timing: Timing,
    /// When the row last changed, and when by a jump.
    pub changed_at: Tick,
    pub teleported_at: Tick,
    /// While its actor's owner writes it, a number that changes whenever the server has the last word.
    /// Otherwise zero.
    pub epoch: u32,
    pub(super) delegation: Option<Box<Delegation>>,
    pub(super) actor_data: Option<Box<ActorData>>,
    pub(super) value: Box<dyn DynState>,
    /// Whether the value may have changed since the last snapshot.
    pub(super) touched: bool,
    /// The tick in which that began. It is an earlier one only while the actor is dormant.
    pub stale_since: Option<Tick>,
}

impl Object {
    pub fn downcast<T: 'static>(&self) -> Option<&T> {
        let value: &dyn Any = &*self.value;
        value.downcast_ref()
    }

    /// Whether a client writes it, or ever did.
    #[inline]
    pub fn is_delegated(&self) -> bool {
        self.delegation.is_some() || self.epoch != 0
    }

    /// Whether it has no parts, and whoever has it sees every field.
    #[inline]
    pub fn hides_nothing(&self, schema: &Schema) -> bool {
        schema.is_plain() && self.field_audiences.is_empty()
    }
}

/// What only an actor has.
#[derive(Debug)]
pub(crate) struct ActorData {
    pub config: ActorConfig,
    /// The client at the end of its chain of owners.
    pub client: Option<ClientId>,
    /// Nested ones too, in the order in which they were added.
    pub subobjects: Vec<ObjectIndex>,
    pub position: Option<Point>,
    /// The clients that are sent that position.
    pub position_audience: Audience,
    /// Where it is relevant, if it is culled by distance.
    pub sphere: Option<Sphere>,
    /// The actors whose owner or parent it is.
    pub dependents: Vec<ObjectIndex>,
    /// Whether it is a static actor that is still all that its level says.
    pub pristine: bool,
    pub flushed_at: Option<Tick>,
}

impl ActorData {
    /// An owner counts as one of the team, so what it may write does not depend on its groups.
    #[inline]
    pub fn relation(&self, client: ClientId, replay: bool) -> Relation {
        let owner = self.client == Some(client);
        Relation {
            owner,
            autonomous: owner && self.config.autonomous,
            physics: self.config.physics,
            replay,
            team: owner,
        }
    }
}

/// Whether one of an actor's turns to be sent, of which it has so many `per_tick`, has begun after `last`,
/// up to `now`.
pub(crate) fn has_turn(id: NetId, per_tick: Option<f64>, last: Tick, now: Tick) -> bool {
    per_tick.is_none_or(|per_tick| {
        // Steps of the golden ratio spread any run of ids evenly over the period.
        let phase =
            (id.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / f64::from(1 << 24);
        let turn = |tick: Tick| (tick.get() as f64 * per_tick + phase).floor();
        turn(now) > turn(last)
    })
}
