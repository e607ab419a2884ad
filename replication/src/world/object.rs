//! What the world keeps of one actor or subobject.

use std::any::Any;

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{
    config::ActorConfig,
    delegation::Delegation,
    rows::RowId,
    space::{Point, Sphere},
};
use crate::{
    base::{ClientId, Error, Moment, Tick},
    schema::{Audience, DynState, Field, Relation, Row, Schema, TypeIndex},
};

/// Where an object is in the world's table. An index is used again after a despawn; an id never is.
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
    /// On the server, for a delegated object: at this moment of the server's clock. If it
    /// `is_still`, clients have to be sent the row twice, since only a repeat tells them so.
    Relayed { moment: Moment, is_still: bool },
}

/// An actor or a subobject.
pub(crate) struct Object {
    pub id: NetId,
    pub kind: TypeIndex,
    /// The quantised value, as of the last snapshot.
    pub row: RowId,
    /// The row without the fields that are hidden from a client that has no relation to the object.
    pub public_row: RowId,
    /// The actor that the object is, or belongs to.
    pub actor: ObjectIndex,
    pub parent: Option<ObjectIndex>,
    /// Whether the object is a subobject that lives as long as its parent.
    pub is_static: bool,
    /// The clients that get the object, among those that get its parent.
    pub audience: Audience,
    /// The fields whose audience is not the schema's.
    pub field_audiences: Vec<(usize, Audience)>,
    pub timing: Timing,
    /// The tick in which the row last changed.
    pub changed_at: Tick,
    /// The last tick whose change was a jump.
    pub teleported_at: Tick,
    /// Zero unless a client writes the object. Otherwise it changes whenever the server overrules
    /// the client, which tells the client's older states from its newer ones.
    pub epoch: u32,
    /// The history of an object that a client writes, or once did.
    pub(super) delegation: Option<Box<Delegation>>,
    /// Nothing for a subobject.
    pub(super) actor_data: Option<Box<ActorData>>,
    /// The exact value, which the game reads and changes.
    pub(super) value: Box<dyn DynState>,
    /// Whether the value may have changed since the last snapshot.
    pub(super) is_touched: bool,
    /// The tick in which the object was first touched since its last snapshot. That is an earlier
    /// tick than the present one only while the actor is dormant.
    pub stale_since: Option<Tick>,
}

impl Object {
    pub fn downcast<T: 'static>(&self) -> Option<&T> {
        let value: &dyn Any = &*self.value;
        value.downcast_ref()
    }

    /// Whether a client writes the object, or ever did.
    #[inline]
    pub fn is_delegated(&self) -> bool {
        self.delegation.is_some() || self.epoch != 0
    }

    /// Whether the object has no parts, and every client that gets it sees every field.
    #[inline]
    pub fn hides_nothing(&self, schema: &Schema) -> bool {
        schema.is_plain() && self.field_audiences.is_empty()
    }
}

/// What only an actor has.
#[derive(Debug)]
pub(crate) struct ActorData {
    pub config: ActorConfig,
    /// The client at the end of the actor's chain of owners.
    pub client: Option<ClientId>,
    /// All its subobjects, nested ones too, in the order in which they were added.
    pub subobjects: Vec<ObjectIndex>,
    pub position: Option<Point>,
    /// The clients that are sent the position field.
    pub position_audience: Audience,
    /// Where the actor is relevant, if it is culled by distance.
    pub sphere: Option<Sphere>,
    /// The actors that name this one as their owner or parent.
    pub dependents: Vec<ObjectIndex>,
    /// Whether the actor is static and still as its level has it, so that no client needs to be
    /// sent it.
    pub pristine: bool,
    /// The last tick that had to send the actor's changes, whatever its dormancy and update rate.
    pub flushed_at: Option<Tick>,
}

impl ActorData {
    pub(super) fn new(id: NetId) -> Self {
        Self {
            config: ActorConfig::new(),
            client: None,
            subobjects: Vec::new(),
            position: None,
            position_audience: Audience::ALL,
            sphere: None,
            dependents: Vec::new(),
            pristine: id.serial().is_none(),
            flushed_at: None,
        }
    }

    /// How a client stands to the actor, leaving its groups aside. An owner counts as one of the
    /// team, so that the fields that it may write do not depend on its groups.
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

/// The row of a new object's value. It fails if a field does not fit, or if a field that some
/// clients do not get has no blank that they could read. `lowered` is working memory.
pub(super) fn first_row(
    schema: &Schema,
    value: &dyn DynState,
    lowered: &mut RowWriter,
) -> Result<Row, Error> {
    lowered.clear();
    value.lower(lowered);
    let row = Row::of(schema, lowered)?;
    let may_hide = |field: &Field| field.on_request || field.audience != Audience::ALL;
    row.check_hiding(schema, value, may_hide)?;
    Ok(row)
}

/// Whether an actor that may be sent `per_tick` times in a tick has had a turn to be sent after the
/// tick `last`, up to `now`. Without a rate, every tick is a turn.
pub(crate) fn has_turn(id: NetId, per_tick: Option<f64>, last: Tick, now: Tick) -> bool {
    per_tick.is_none_or(|per_tick| {
        // Steps of the golden ratio spread any run of ids evenly over the period.
        let phase =
            (id.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / f64::from(1 << 24);
        let turn = |tick: Tick| (tick.get() as f64 * per_tick + phase).floor();
        turn(now) > turn(last)
    })
}
