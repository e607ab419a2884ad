//! The objects that a client writes, on their way to the server.
//!
//! They go through a world and a sender, as the server's do. What differs is when: a game sets them in
//! any frame, and one value in each tick is sent, with the time of its frame.

use std::sync::Arc;

use foldhash::HashMap;
use tickwire_codec::{NetId, lanes::RowWriter, mapping::RowSlices};

use crate::{
    base::{ClientId, Error, Moment, PacketNumber, Tick},
    delta::RowLayouts,
    link::{Delivery, Link, Turn},
    schema::{Part, Protocol, RowRef, State, TypeIndex, Values, record_for_writer},
    send::{DraftStatus, Interest, Payload, Policy, Priority, Recipient, Sender, Workspace},
    world::{Grant, Space, World},
};

/// Once the game has set nothing for this many ticks, the client says that its objects have stopped.
/// Any sooner, the next frame may yet set them.
const QUIET_TICKS: f64 = 1.25;
/// The one client in the uplink's world: the writer of its objects, and the sender's recipient.
const WRITER: ClientId = ClientId(0);

type SendFn = fn(&mut Sender, &World, &mut Link, Turn, Payload) -> usize;

/// The steps that an uplink takes only once the game has set an object. Nothing but [`Uplink::set`] names
/// them, so a program that never writes one is built without the encoder, a fifth of a page's download.
struct Writing {
    draft: fn(&mut Uplink, &Link) -> DraftStatus,
    send: SendFn,
    withdraw: fn(&mut World, NetId) -> Result<(), Error>,
    despawn: fn(&mut World, NetId) -> Result<(), Error>,
}

const WRITING: Writing = Writing {
    draft: Uplink::draft,
    send: Sender::send::<true>,
    withdraw: World::withdraw,
    despawn: World::despawn,
};

pub(super) struct Uplink {
    pub sender: Sender,
    pub workspace: Workspace,
    pub world: World,
    policy: Policy,
    interest: Interest,
    /// If the server is of another version, the values last set, with the fields that it lacks.
    unmapped: HashMap<NetId, (Values, Vec<Part>)>,
    /// The objects set since the last update, and those teleported since the last snapshot.
    newly_set: Vec<NetId>,
    teleported: Vec<NetId>,
    /// The objects whose channels are closing.
    withdrawn: Vec<NetId>,
    /// When the world was last changed, unless there has been a snapshot since.
    changed_at: Option<Moment>,
    last_snapshot: Option<Moment>,
    /// The tick of the last draft, and whether that sent all there was.
    last_draft: Option<(Tick, bool)>,
    /// Nothing until the game has set an object.
    writing: Option<&'static Writing>,
}

impl Uplink {
    pub fn new(protocol: &Protocol, layouts: &RowLayouts, priority: Priority) -> Self {
        let world = World::new(protocol, Space::default(), Tick::default());
        Self {
            sender: Sender::new(&world, layouts),
            workspace: Workspace::default(),
            world,
            policy: Policy { priority, ..Policy::default() },
            interest: Interest::default(),
            unmapped: HashMap::default(),
            newly_set: Vec::new(),
            teleported: Vec::new(),
            withdrawn: Vec::new(),
            changed_at: None,
            last_snapshot: None,
            last_draft: None,
            writing: None,
        }
    }

    /// An uplink with the same settings, for another protocol.
    pub fn with_protocol(&self, protocol: &Protocol, layouts: &RowLayouts) -> Self {
        Self::new(protocol, layouts, self.policy.priority)
    }

    /// `newest` is the last row that the server sent. It has the fields that the game's version lacks.
    pub fn set<T: State>(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        value: &T,
        grant: Grant,
        newest: RowRef,
    ) -> Result<(), Error> {
        let protocol = &self.world.protocol;
        if value.type_index(protocol)? != kind {
            return Err(protocol.wrong_type::<T>(id, kind));
        }
        let mut lowered = RowWriter::finite_only();
        value.lower_row(&mut lowered);
        match record_for_writer(protocol.schema_at(kind), &lowered, newest)? {
            Some(record) => {
                self.world.set_written(id, kind, &record, WRITER, grant)?;
                self.unmapped.insert(id, row_of(&lowered));
            }
            None => self.world.set_written(id, kind, value, WRITER, grant)?,
        }
        self.writing = Some(&WRITING);
        self.newly_set.extend((self.newly_set.last() != Some(&id)).then_some(id));
        Ok(())
    }

    pub fn teleport(&mut self, id: NetId) {
        self.teleported.push(id);
    }

    pub fn withdraw(&mut self, id: NetId) {
        if self.writing.is_some_and(|writing| (writing.withdraw)(&mut self.world, id).is_ok()) {
            self.newly_set.push(id);
            self.withdrawn.push(id);
        }
        self.unmapped.remove(&id);
        self.teleported.retain(|&other| other != id);
    }

    /// The value last set.
    pub fn value(&self, id: NetId) -> Result<(Values, Vec<Part>), Error> {
        self.world.lower(id).map(|lowered| row_of(&lowered))
    }

    /// The same in the game's version of its type, if the server has another.
    pub fn unmapped_value(&self, id: NetId) -> Option<RowSlices<'_>> {
        self.unmapped.get(&id).map(|(values, parts)| (&values[..], &parts[..]))
    }

    /// Whether the server follows this client's clock.
    pub fn is_active(&self) -> bool {
        !self.world.is_empty()
    }

    /// Whether every RPC and every value has arrived, as far as it will be sent.
    pub fn is_delivered(&self) -> bool {
        self.sender.outbox.is_delivered()
            && self.newly_set.is_empty()
            && self.changed_at.is_none()
            && self.sender.state.is_idle()
            && (!self.is_active() || self.last_draft.is_some_and(|(_, complete)| complete))
    }

    /// Notes that the values set since the last update were true at `now`.
    pub fn set_timestamps(&mut self, now: Moment) {
        self.changed_at = self.newly_set.first().map(|_| now).or(self.changed_at);
        self.newly_set.drain(..).for_each(|id| self.world.set_timestamp(id, now));
    }

    /// Drafts the state of a turn at `now`, if it is time to.
    pub fn prepare(&mut self, now: Moment, link: &mut Link) -> DraftStatus {
        let tick = now.tick();
        self.world.tick = tick;
        self.sender.begin_draft(&self.world, link, &mut self.workspace.draft);
        // A second change within a tick waits until a later one replaces it, or else for a whole tick.
        let is_due = self.changed_at.is_some_and(|set| {
            self.last_snapshot.is_none_or(|last| last.tick() < set.tick())
                || now.ticks_since(set) >= 1.0
        });
        let is_quiet = self.last_snapshot.is_some_and(|last| now.ticks_since(last) >= QUIET_TICKS);
        let (was_drafted, was_complete) =
            self.last_draft.map_or((false, false), |(last, complete)| (last == tick, complete));
        // If all had been sent and nothing was set since, the ticks without an update were idle.
        if was_complete
            && self.last_draft.is_some_and(|(last, _)| last + 1 < tick)
            && self.changed_at.is_none_or(|set| set >= tick.into())
        {
            link.note_idle(Tick::new(tick.get() - 1));
        }
        let is_time =
            is_due || (is_quiet && !was_drafted && self.changed_at.is_none() && self.is_active());
        // A channel tells its entries apart by their ticks, so it has at most one in each.
        if let Some(writing) =
            self.writing.filter(|_| is_time && self.sender.last_sent < Some(tick))
        {
            return (writing.draft)(self, link);
        }
        let is_complete = was_drafted && was_complete && self.changed_at.is_none();
        DraftStatus { is_complete, ..DraftStatus::default() }
    }

    fn draft(&mut self, link: &Link) -> DraftStatus {
        // Also with no change, since a confirmed close may let a channel open again.
        self.snapshot();
        let recipient =
            Recipient { client: WRITER, interest: &mut self.interest, policy: &self.policy };
        self.sender.draft(&self.world, &recipient, link, &mut self.workspace)
    }

    /// The form of [`Sender::send`] that this uplink needs.
    pub fn send_fn(&self) -> SendFn {
        self.writing.map_or(Sender::send::<false>, |writing| writing.send)
    }

    /// Ends a turn that had a draft, and despawns the withdrawn objects whose channels have closed.
    pub fn finish(&mut self, status: DraftStatus) {
        self.last_draft = Some((self.world.tick, status.is_complete && self.sender.has_sent_all));
        // An id may come back, and must not have two channels at once.
        self.withdrawn.retain(|&id| {
            let index = self.world.index_of(id).ok().filter(|_| self.world.is_withdrawn(id));
            index.is_some_and(|index| {
                self.sender.channel_state(&self.world, index).is_some()
                    || self
                        .writing
                        .is_some_and(|writing| (writing.despawn)(&mut self.world, id).is_err())
            })
        });
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        self.sender.queue_ack(number, delivery, self.world.tick);
        self.sender.apply_acks(&self.world, &mut self.workspace);
        self.last_draft = self
            .last_draft
            .map(|(tick, complete)| (tick, complete && delivery == Delivery::Received));
    }

    /// Starts again from a server that has none of the objects.
    pub fn restart(&mut self) {
        self.sender.restart(std::iter::empty());
        self.changed_at = self.changed_at.or(self.last_snapshot);
    }

    fn snapshot(&mut self) {
        let (tick, world) = (self.world.tick, &mut self.world);
        self.teleported.drain(..).for_each(|id| drop(world.teleport(id)));
        world.snapshot();
        let mut recipient =
            Recipient { client: WRITER, interest: &mut self.interest, policy: &self.policy };
        self.sender.follow_world(world, &mut recipient, &mut self.workspace);
        world.finish_tick();
        if world.rows.is_collection_due(self.sender.row_count()) {
            world.rows.collect(&world.protocol, |store| self.sender.mark_rows(store));
        }
        (world.tick, self.last_snapshot) = (tick, self.changed_at.take().or(self.last_snapshot));
    }
}

fn row_of(lowered: &RowWriter) -> (Values, Vec<Part>) {
    let parts = lowered.parts().flatten().map(|items| Arc::new(items.clone())).collect();
    (lowered.values().into(), parts)
}
