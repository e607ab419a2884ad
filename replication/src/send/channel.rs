//! One object on one connection: what the client should have of it, and what it has been sent.
//!
//! An actor has a channel, and so has each of its subobjects. They are linked in a list that starts at
//! the actor's, its *family*, and are scheduled and sent together.

use std::borrow::Cow;

use super::extra::{Extra, NO_EXTRA};
use crate::{
    base::{Moment, ShortTick, Tick, TickOffset},
    delta::{Action, Entry, EntryAck, EntryOutcome, Metadata, Slot},
    schema::{Protocol, Relation, Schema, TypeIndex},
    timeline::Trajectory,
    world::{CloseReason, ObjectIndex, RowId, Rows, World},
};
use tickwire_codec::NetId;

/// Where a channel is in its connection's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChannelIndex(pub u32);

impl ChannelIndex {
    pub const NONE: Self = Self(u32::MAX);
}

/// How far the client has got with creating the object.
///
/// `Unsent → Opening → Open ⇄ Reopening`, and `Opening → Reopening` if the ack is for an older open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Unsent,
    /// An open has been sent, and none acknowledged.
    Opening,
    /// The client has the object and its metadata, so an update is enough.
    Open,
    /// The client has the object, but no open with its present metadata has been acknowledged.
    Reopening,
}

/// How far the client has got with dropping the object: `Live → Ending → Closing → Closed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Live,
    /// The close has yet to be sent. Until then, the object can still be opened for an RPC.
    Ending(CloseReason),
    Closing(CloseReason),
    /// The close was acknowledged, or was not needed.
    Closed,
}

/// Which row the channel takes when its object changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowSource {
    Whole,
    Public,
    /// One that is put together for this client.
    Private,
    /// None: the client gets no changes for now.
    Frozen,
}

/// What there is to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pending {
    Nothing,
    /// A changed row, which an update rate or a tolerance may put off.
    Change,
    /// An open, a close, a flush or what was lost.
    Urgent,
}

/// Which of the scheduler's lists an actor's channel is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Listing {
    Idle,
    /// It waits for its first open to be sent.
    Queued,
    Active,
}

/// How far a channel follows its object.
#[derive(Clone, Copy)]
pub(super) struct Exposure {
    pub relation: Relation,
    /// Whether changes are taken without being asked for.
    pub is_live: bool,
    /// Whether nothing of the actor has been sent. Otherwise a subobject that has not must stay of one
    /// tick with those that have.
    pub is_new: bool,
    /// Whether the client will get no more changes for now.
    pub is_last: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SentRow {
    /// None if it was lost, or if nothing was sent.
    pub row: RowId,
    pub tick: ShortTick,
}

/// The last two states of an object that a client has, each with its moment.
pub(super) struct SentStates<'a> {
    newest: (Moment, Cow<'a, [i64]>),
    previous: Option<(Moment, Cow<'a, [i64]>)>,
}

impl SentStates<'_> {
    #[inline]
    pub fn trajectory(&self) -> Trajectory<'_> {
        let previous = self.previous.as_ref().map(|(moment, lanes)| (*moment, &**lanes));
        Trajectory { newest: (self.newest.0, &self.newest.1), previous }
    }
}

#[derive(Debug)]
pub(super) struct Channel {
    pub id: NetId,
    pub kind: TypeIndex,
    /// None once the object is despawned.
    pub object: ObjectIndex,
    /// The channel of the object's actor, and that of the actor's next subobject.
    pub actor: ChannelIndex,
    pub next: ChannelIndex,
    /// Where the object's baseline is, once an open has been acknowledged.
    pub slot: Slot,
    /// The row that the client should have. A sent row with equal values is given this id too, so
    /// comparing ids tells whether the object has changed.
    pub wanted: RowId,
    /// The last two states sent, newest first, from which the client extrapolates.
    pub sent: [SentRow; 2],
    /// The last tick until which the client knows that the object stayed as in `sent[1]`.
    previous_until: ShortTick,
    /// Since when the client has lacked something. A loss does not reset it.
    pub due_since: ShortTick,
    pub changed_at: ShortTick,
    /// The tick of the first entry that had the channel's last change, and that is not known to be lost.
    change_sent_at: ShortTick,
    pub phase: Phase,
    pub life: Life,
    pub source: RowSource,
    pub pending: Pending,
    pub listing: Listing,
    /// Whether it is a subobject that comes and goes with its parent.
    pub is_static: bool,
    /// Whether an update rate or a tolerance may put its changes off.
    pub is_throttled: bool,
    /// Whether the distance of its actor decides its detail level.
    pub has_levels: bool,
    extra: Option<Box<Extra>>,
}

impl Channel {
    pub fn new(id: NetId, kind: TypeIndex, object: ObjectIndex, tick: Tick) -> Self {
        let tick = tick.into();
        Self {
            id,
            kind,
            object,
            actor: ChannelIndex::NONE,
            next: ChannelIndex::NONE,
            slot: Slot::NONE,
            wanted: RowId::NONE,
            sent: [SentRow { row: RowId::NONE, tick }; 2],
            previous_until: tick,
            due_since: tick,
            changed_at: tick,
            change_sent_at: tick,
            phase: Phase::Unsent,
            life: Life::Live,
            source: RowSource::Frozen,
            pending: Pending::Urgent,
            listing: Listing::Idle,
            is_static: false,
            is_throttled: false,
            has_levels: false,
            extra: None,
        }
    }

    #[inline]
    pub fn extra(&self) -> &Extra {
        self.extra.as_deref().unwrap_or_else(|| &NO_EXTRA)
    }

    pub fn extra_mut(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    /// Sets one of the extra values, unless that would change nothing.
    #[inline]
    pub fn set<T: PartialEq + Default>(
        &mut self,
        field: impl FnOnce(&mut Extra) -> &mut T,
        value: T,
    ) {
        if self.extra.is_some() || value != T::default() {
            *field(self.extra_mut()) = value;
        }
    }

    /// Frees the extra values if none is in use.
    pub fn drop_unused_extra(&mut self) {
        self.extra.take_if(|extra| **extra == *NO_EXTRA);
    }

    /// Whether this object has nothing extra, and is open on the client.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.extra.is_none() && self.phase == Phase::Open && self.life == Life::Live
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.pending != Pending::Nothing
    }

    /// Whether the client is known to have the object.
    pub fn is_known(&self) -> bool {
        matches!(self.phase, Phase::Open | Phase::Reopening)
    }

    /// Whether the client may lack the channel's last change, since that is still in flight.
    pub fn is_unconfirmed(&self, oldest_in_flight: Option<Tick>) -> bool {
        oldest_in_flight.is_some_and(|oldest| self.change_sent_at.near(oldest) >= oldest)
    }

    /// Makes `row` the one that the client should have, and the channel due. An object that has changed
    /// back to the last row sent needs no update.
    #[inline(always)]
    pub fn want(&mut self, row: RowId, tick: Tick, rows: Rows, protocol: &Protocol) {
        (self.wanted, self.changed_at) = (row, tick.into());
        if !self.is_due() {
            (self.pending, self.due_since) = (Pending::Change, tick.into());
        } else if rows.are_equal(self.sent[0].row, row, protocol.schema_at(self.kind)) {
            self.rename_row(self.sent[0].row, row);
            self.pending =
                if self.pending == Pending::Change { Pending::Nothing } else { self.pending };
        }
    }

    /// Refers to a row by the id of an equal one.
    pub fn rename_row(&mut self, old: RowId, new: RowId) {
        let [newest, previous] = &mut self.sent;
        [&mut self.wanted, &mut newest.row, &mut previous.row]
            .into_iter()
            .filter(|row| **row == old)
            .for_each(|row| *row = new);
    }

    /// The channel must be sent, even if its row is the last one sent.
    pub fn make_urgent(&mut self, tick: Tick) {
        if !self.is_due() {
            self.due_since = tick.into();
        }
        self.pending = Pending::Urgent;
    }

    pub fn set_metadata(&mut self, metadata: Metadata, tick: Tick) {
        if self.extra().metadata != metadata {
            self.extra_mut().metadata = metadata;
            self.reopen(tick);
        }
    }

    /// Has opens sent in place of updates until one from `tick` on has arrived.
    pub fn reopen(&mut self, tick: Tick) {
        self.extra_mut().metadata_changed_at = Some(tick);
        self.phase = if self.phase == Phase::Open { Phase::Reopening } else { self.phase };
        self.make_urgent(tick);
    }

    /// Starts to close the channel. If it `is_held` for an RPC it may have yet to open, with its last row
    /// and its large values.
    ///
    /// The first reason stands, so that a client does not learn of the despawn of what was hidden from
    /// it. But a client keeps a static object that has left, and must be told.
    pub fn end(&mut self, reason: CloseReason, is_held: bool, tick: Tick) {
        let is_static_despawn = self.id.serial().is_none() && reason == CloseReason::Despawned;
        self.life = match self.life {
            Life::Live => Life::Ending(reason),
            Life::Ending(CloseReason::Left) if is_static_despawn => Life::Ending(reason),
            Life::Closing(CloseReason::Left) | Life::Closed if is_static_despawn => {
                Life::Closing(reason)
            }
            _ => return,
        };
        self.source = RowSource::Frozen;
        self.make_urgent(tick);
        let is_held = is_held || self.extra().pending_rpcs > 0;
        if is_held {
            let stale_since = tick.max(self.changed_at.near(tick) + 1);
            self.extra_mut().stale_since.get_or_insert(stale_since);
        }
        if let Some(extra) = self.extra.as_mut().filter(|_| !is_held || self.phase != Phase::Unsent)
        {
            extra.large.abandon();
        }
    }

    /// Whether the client needs nothing but the row.
    pub fn takes_updates(&self) -> bool {
        self.life == Life::Live && self.phase == Phase::Open && self.extra().stale_since.is_none()
    }

    /// The entry with which this channel, which is at `index`, does `action` in the world's tick.
    pub fn entry(&self, index: ChannelIndex, action: Action, world: &World) -> Entry {
        let slot = if action == Action::Update { self.slot } else { Slot::NONE };
        let offset = self
            .offset(world.tick, &world.protocol)
            .filter(|_| !matches!(action, Action::Close(_)));
        Entry {
            id: self.id,
            kind: self.kind,
            action,
            row: self.wanted,
            level: self.wanted.level(),
            tick: world.tick,
            offset,
            slot,
            channel: index.0,
        }
    }

    /// Notes that the channel's entry of `tick` has been sent. `entry` is nothing for a plain update.
    /// `complete` is the last earlier tick at which the client knew that it had everything.
    #[inline(always)]
    pub fn on_sent(
        &mut self,
        tick: Tick,
        entry: Option<&Entry>,
        complete: Option<Tick>,
        protocol: &Protocol,
    ) {
        if std::mem::replace(&mut self.pending, Pending::Nothing) != Pending::Nothing {
            self.change_sent_at = tick.into();
        }
        match entry.map(|entry| &entry.action) {
            Some(Action::Open(_)) if self.phase == Phase::Unsent => self.phase = Phase::Opening,
            Some(&Action::Close(reason)) => self.life = Life::Closing(reason),
            _ => {}
        }
        match self.extra.as_ref().is_some_and(|extra| extra.timing.is_used()) {
            true => self.on_timed_entry_sent(tick, entry, complete, protocol.schema_at(self.kind)),
            false => self.push_sent(
                tick,
                complete.filter(|&complete| complete > self.sent[0].tick.near(tick)),
            ),
        }
    }

    /// Makes the wanted row the newest state sent. The client knows the one before to have held until
    /// `complete`, if there is such a tick.
    #[inline(always)]
    pub fn push_sent(&mut self, tick: Tick, complete: Option<Tick>) {
        if self.sent[0].row != RowId::NONE {
            (self.sent[1], self.previous_until) =
                (self.sent[0], complete.map_or(self.sent[0].tick, ShortTick::from));
        }
        self.sent[0] = SentRow { row: self.wanted, tick: tick.into() };
    }

    /// Takes what became of one of the channel's entries. After a loss the channel is due again, unless a
    /// newer entry has been sent since.
    pub fn on_ack(&mut self, ack: &EntryAck) {
        let tick = ShortTick::from(ack.tick);
        match ack.outcome {
            EntryOutcome::Updated => {}
            EntryOutcome::Opened(slot) => {
                let is_current = self.extra().metadata_changed_at <= Some(ack.tick);
                self.slot = slot;
                self.phase = if is_current { Phase::Open } else { Phase::Reopening };
                if is_current {
                    self.set(|extra| &mut extra.metadata_changed_at, None);
                }
            }
            EntryOutcome::Closed(reason) => {
                // An older close with this id may be that of an earlier channel.
                if self.life == Life::Closing(reason)
                    && ack.tick >= self.change_sent_at.near(ack.tick)
                {
                    self.life = Life::Closed;
                }
            }
            EntryOutcome::Lost => {
                if self.change_sent_at == tick {
                    self.change_sent_at = self.sent[0].tick;
                }
                let Some(lost) = self.sent.iter().position(|sent| sent.tick == tick) else {
                    return;
                };
                // Two equal rows tell the client that the object has stopped, so both must arrive.
                let has_stopped =
                    self.sent[0].row == self.sent[1].row || self.extra().timing.is_still();
                if lost == 0 || (has_stopped && self.life == Life::Live) {
                    self.pending = Pending::Urgent;
                }
                self.sent[lost].row = RowId::NONE;
            }
        }
    }

    /// What the client extrapolates from, if nothing more is lost.
    #[inline]
    pub fn sent_states<'a>(
        &self,
        now: Tick,
        rows: Rows<'a>,
        schema: &Schema,
    ) -> Option<SentStates<'a>> {
        let offsets = self.extra().timing.offsets;
        let state = |index: usize, tick: ShortTick| {
            let row = Some(self.sent[index].row).filter(|&row| row != RowId::NONE)?;
            Some((TickOffset::apply(tick.near(now), offsets[index]), rows.rounded(row, schema)))
        };
        let (newest, previous) = (state(0, self.sent[0].tick), state(1, self.previous_until));
        Some(match newest {
            Some(newest) => SentStates { newest, previous },
            None => SentStates { newest: previous?, previous: None },
        })
    }

    /// Whether the client may be extrapolating the object's motion. It stops that once it learns that a
    /// later tick was `complete`.
    pub fn is_extrapolated(&self, complete: Option<Tick>, world: &World, rows: Rows) -> bool {
        let (schema, timing) = (world.protocol.schema_at(self.kind), &self.extra().timing);
        if self.life != Life::Live
            || timing.is_relayed()
            || complete > Some(self.sent[0].tick.near(world.tick))
        {
            return false;
        }
        match timing.was_opened {
            true => self.may_move(schema),
            false => self
                .sent_states(world.tick, rows, schema)
                .is_some_and(|states| states.trajectory().is_moving(schema)),
        }
    }

    /// The same, for a receiver that may have other states than those that were sent here.
    pub fn may_move(&self, schema: &Schema) -> bool {
        let has_stopped = self.sent[0].row != RowId::NONE && self.sent[0].row == self.sent[1].row;
        self.life == Life::Live && !has_stopped && schema.can_move()
    }
}
