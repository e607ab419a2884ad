//! Everything that flows from a world to one peer. In each tick its connection calls, in this order:
//!
//! 1. [`Sender::apply_acks`]: the rows that arrived become baselines, and those that were lost are due again.
//! 2. [`Sender::follow_world`]: updates relevancy, and marks the channels of changed objects as due.
//! 3. [`Sender::draft`]: collects what is due, ranks it if the budget is short, and encodes it.
//! 4. [`Sender::send`], in `packing.rs`: packs the draft into packets, beside RPCs and control messages.
//!
//! A server has a sender for each client. A client has one for the objects that it writes.

use std::time::Duration;

use super::{
    channels::ChannelState,
    due::DueActors,
    interest::Interest,
    pending_rpcs::{PendingRpc, Reach},
    priority::{Priority, Ranking},
    relevancy::{Relevance, RelevancyContext, Rule},
    scheduler::{DraftStatus, Drafter, Scheduler},
    scope::Scope,
    search::RelevancySearch,
};
use crate::{
    base::{ClientId, LevelId, PacketNumber, Tick},
    delta::{Draft, EntryAck, PlainUpdate, RowLayouts, StateSender},
    entropy::Cost,
    link::{Delivery, Link},
    messages::{Outbox, Readiness, RpcMessage},
    timeline::{CompleteTicks, States},
    world::{ObjectIndex, RowStore, World},
};
use tickwire_codec::NetId;

/// The settings that all senders of one end share.
#[derive(Clone, Default)]
pub(crate) struct Policy {
    pub priority: Priority,
    pub recheck_interval: Duration,
    pub linger: Duration,
    pub rule: Option<Rule>,
}

/// The client that a sender serves, and what decides which actors it gets.
pub(crate) struct Recipient<'a> {
    pub client: ClientId,
    pub interest: &'a mut Interest,
    pub policy: &'a Policy,
}

impl Recipient<'_> {
    fn context<'b>(
        &'b self,
        world: &'b World,
        search: &'b RelevancySearch,
    ) -> RelevancyContext<'b> {
        let rule = self.policy.rule.as_ref();
        RelevancyContext {
            world,
            client: self.client,
            interest: self.interest,
            viewpoints: &search.viewpoints,
            detail: &search.detail,
            rule,
        }
    }
}

/// Working memory, which the senders of one thread reuse.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    pub draft: Draft,
    reviewed: Vec<ObjectIndex>,
    actors: DueActors,
    updates: Vec<(PlainUpdate, u32)>,
    acks: Vec<EntryAck>,
}

/// What became of an RPC for one client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Posting {
    Queued,
    Dropped,
    NotRelevant,
    QueueFull,
}

/// What one end knows of what its peer has, and has yet to get.
pub(crate) struct Sender {
    /// The baselines, and the entries in flight.
    pub state: StateSender,
    pub outbox: Outbox<PendingRpc>,
    /// In how many ticks the budget held something back.
    pub saturated_ticks: u64,
    /// How many objects the peer was ever allowed to write.
    pub grants: usize,
    /// The ticks at which the peer was told that it had everything, if the world is rewound.
    pub complete_ticks: CompleteTicks,
    /// The last tick in which an entry left.
    pub last_sent: Option<Tick>,
    /// Whether the last draft left whole, and no fragments wait.
    pub has_sent_all: bool,
    pub(super) scope: Scope,
    pub(super) scheduler: Scheduler,
    /// For how many ticks no state has fitted beside the RPCs.
    pub(super) stalled_ticks: u32,
    search: RelevancySearch,
    /// The acks that the state stream has yet to apply, oldest first.
    acks: Vec<(PacketNumber, Delivery)>,
    /// Whether the waiting opens must be ranked again, since the viewers may have moved.
    needs_ranking: bool,
    /// The levels whose despawned actors the client has yet to be told of.
    entered_levels: Vec<LevelId>,
    /// How often replication has started again from nothing.
    restarts: u64,
}

impl Sender {
    pub fn new(world: &World, layouts: &RowLayouts) -> Self {
        Self {
            state: StateSender::new(layouts, world.rewind_ticks),
            outbox: Outbox::new(&world.protocol),
            saturated_ticks: 0,
            grants: 0,
            last_sent: None,
            has_sent_all: true,
            complete_ticks: CompleteTicks::default(),
            scope: Scope::default(),
            scheduler: Scheduler::default(),
            stalled_ticks: 0,
            search: RelevancySearch::default(),
            acks: Vec::new(),
            needs_ranking: false,
            entered_levels: Vec::new(),
            restarts: 0,
        }
    }

    /// Notes that a packet arrived or was lost, for [`apply_acks`](Self::apply_acks). `tick` is the next
    /// to be sent.
    pub fn queue_ack(&mut self, number: PacketNumber, delivery: Delivery, tick: Tick) {
        self.acks.push((number, delivery));
        self.outbox.on_ack(number, delivery, |rpc| {
            rpc.release(&mut self.scope.channels, self.restarts, tick)
        });
    }

    /// Applies the acks so far to the baselines and the channels, which must be done before anything is
    /// sent. It is a third of a sender's work, so a server leaves it to the tick and its threads.
    pub fn apply_acks(&mut self, world: &World, workspace: &mut Workspace) {
        let Scope { channels, private, .. } = &mut self.scope;
        for (number, delivery) in self.acks.drain(..) {
            self.state.on_ack(number, delivery, private.rows(world), &mut workspace.acks);
        }
        workspace.acks.drain(..).for_each(|ack| channels.on_ack(&ack));
    }

    /// Updates relevancy, and takes in this tick's changes. It must be called in every tick, also in one
    /// in which the connection sends nothing.
    pub fn follow_world(
        &mut self,
        world: &World,
        recipient: &mut Recipient,
        workspace: &mut Workspace,
    ) {
        // Clients take their rechecks in different ticks.
        let (policy, rate) = (recipient.policy, world.protocol.rate());
        let interval = rate.ticks(policy.recheck_interval).max(1);
        let is_recheck = world.tick.get().wrapping_add(recipient.client.0).is_multiple_of(interval);
        self.needs_ranking |= is_recheck;
        self.search.update(world, recipient.interest, is_recheck, &mut workspace.reviewed);
        let have_viewers_moved = self.search.detail.update(world, &recipient.interest.viewers);
        self.scope.follow(
            &recipient.context(world, &self.search),
            &workspace.reviewed,
            rate.ticks(policy.linger),
        );
        for level in self.entered_levels.drain(..).filter_map(|level| world.level(level)) {
            level
                .despawned
                .iter()
                .for_each(|&id| self.scope.channels.add_tombstone(id, world.tick));
        }

        let Scope { channels, private, .. } = &mut self.scope;
        if have_viewers_moved {
            channels.refine_all(&self.search.detail, world, private.rows(world));
        }
        if private.store.is_collection_due(channels.row_count() + self.state.row_count()) {
            private.store.collect(&world.protocol, |store| {
                channels.mark_rows(store);
                self.state.mark_rows(store);
            });
        }
    }

    /// Lets the RPCs go whose objects the client has, and queues chunks of large values.
    pub fn prepare_messages(&mut self, world: &World, recipient: &Recipient, link: &Link) {
        let (context, scope) = (recipient.context(world, &self.search), &mut self.scope);
        self.outbox.start_ready(link.largest_packet(), |rpc, pending| {
            if let (Some(target), None) = (rpc.target, &pending) {
                match scope.reach(&context, target) {
                    Reach::Through(index) => {
                        *pending = Some(PendingRpc::hold(&mut scope.channels, index, self.restarts))
                    }
                    Reach::Later => return Readiness::Wait,
                    Reach::Never => return Readiness::Drop,
                }
            }
            let may_go =
                pending.is_none_or(|pending| pending.may_go(&scope.channels, self.restarts));
            if may_go { Readiness::Ready } else { Readiness::Wait }
        });
        scope.transfer_large_values(world, &mut self.outbox, link.message_room());
        self.outbox.set_budget(link.message_room());
    }

    /// Starts the tick's draft, which is empty until [`draft`](Self::draft) fills it.
    pub fn begin_draft(&mut self, world: &World, link: &Link, draft: &mut Draft) {
        self.state.begin(draft, world.tick, link.is_optimistic(), self.scope.private.rows(world));
    }

    /// Drafts the actors that are due, or under a short budget those that matter most.
    pub fn draft(
        &mut self,
        world: &World,
        recipient: &Recipient,
        link: &Link,
        workspace: &mut Workspace,
    ) -> DraftStatus {
        let Scope { channels, private, .. } = &mut self.scope;
        let Workspace { draft, actors, acks, updates, .. } = workspace;
        self.state.withdraw_fragments(|entry| channels.is_unwanted(entry), acks);
        acks.drain(..).for_each(|ack| channels.on_ack(&ack));

        let (rows, room) = (private.rows(world), Cost::bytes(link.room()));
        let complete = link.complete_ticks(world.tick);
        self.scheduler.predicted.make_due(&recipient.interest.predicted, channels, world);
        let is_put_off =
            actors.collect(channels, world, rows, complete, self.scheduler.was_saturated);
        self.scheduler.set_predicted_apart(channels, actors);

        let round_trip = link.round_trip().filter(|_| !draft.is_optimistic).unwrap_or_default();
        let state = &mut self.state;
        let mut drafter =
            Drafter { world, rows, state, draft, updates, acked_complete: complete.acked };
        let mut has_all = self.scheduler.draft_all(channels, actors, room, &mut drafter);
        let is_ranked = !has_all;
        if is_ranked {
            let ranking = Ranking {
                context: &recipient.context(world, &self.search),
                rows,
                priority: recipient.policy.priority,
                complete,
                baseline_delay: world.protocol.rate().ticks(round_trip),
            };
            let reranks = std::mem::take(&mut self.needs_ranking);
            has_all = self.scheduler.draft_by_rank(
                channels,
                actors,
                &ranking,
                reranks,
                room,
                &mut drafter,
            );
        }

        draft.finish(link.config.max_packet_size());
        if is_ranked {
            draft.sort_by_slot(room);
        }
        let is_complete = has_all && !is_put_off && !self.scheduler.has_unfinished_opens(channels);
        DraftStatus { is_drafted: true, is_complete, is_saturated: !has_all }
    }

    /// Queues an RPC, if its object is one that the client has or is about to get.
    pub fn post(&mut self, world: &World, recipient: &mut Recipient, rpc: &RpcMessage) -> Posting {
        if !recipient.interest.shared.has_rpc(rpc.rpc) {
            return Posting::Dropped;
        }
        self.search.prepare(world, recipient.interest);
        let reach = rpc
            .target
            .map(|target| self.scope.reach(&recipient.context(world, &self.search), target));
        let pending = match reach {
            Some(Reach::Never) => return Posting::NotRelevant,
            _ if !self.outbox.has_room(rpc, usize::MAX) => return Posting::QueueFull,
            Some(Reach::Through(index)) if rpc.kind(&world.protocol).config.reliable => {
                Some(PendingRpc::hold(&mut self.scope.channels, index, self.restarts))
            }
            _ => None,
        };
        self.outbox.push(rpc.clone(), world.tick, pending);
        Posting::Queued
    }

    /// Whether the client would get an actor if the tick were sent now.
    pub fn is_relevant(
        &mut self,
        world: &World,
        recipient: &mut Recipient,
        actor: ObjectIndex,
    ) -> bool {
        self.search.prepare(world, recipient.interest);
        recipient.context(world, &self.search).relevance(actor) == Relevance::Relevant
    }

    /// Starts again from a client that has nothing but its levels.
    pub fn restart(&mut self, levels: impl Iterator<Item = LevelId>) {
        self.state.restart();
        self.acks.clear();
        (self.scope, self.scheduler, self.search) = Default::default();
        self.restarts += 1;
        self.entered_levels = levels.collect();
        self.entered_levels.sort_unstable();
    }

    /// The client has loaded a level, and must hear of the static actors that are gone.
    pub fn enter_level(&mut self, level: LevelId) {
        if !self.entered_levels.contains(&level) {
            self.entered_levels.push(level);
        }
    }

    pub fn leave_level(&mut self, level: LevelId, tick: Tick) {
        self.scope.leave_level(level, tick);
    }

    /// The client asks for a field of an object. What it may not have, it does not get.
    pub fn request(&mut self, world: &World, interest: &mut Interest, id: NetId, field: usize) {
        let channels = &mut self.scope.channels;
        let Some(index) = world.index_of(id).ok().and_then(|object| channels.of_object(object))
        else {
            return;
        };
        let channel = &mut channels[index];
        if field < world.protocol.schema_at(channel.kind).fields().len()
            && !channel.extra().requests.contains(&field)
        {
            channel.extra_mut().requests.push(field);
        }
        interest.reviewed.insert(channels[channels[index].actor].id);
    }

    /// Keeps the rows that this sender refers to from a collection of the world's.
    pub fn mark_rows(&self, store: &mut RowStore) {
        self.scope.channels.mark_rows(store);
        self.state.mark_rows(store);
    }

    /// About how many rows that marks.
    pub fn row_count(&self) -> usize {
        self.scope.channels.row_count() + self.state.row_count()
    }
}

/// What a sender can tell of its client.
impl Sender {
    pub fn channel_state(&self, world: &World, actor: ObjectIndex) -> Option<ChannelState> {
        let channels = &self.scope.channels;
        let is_dormant = world.actor_data(actor).config.is_asleep();
        Some(channels.state(channels.of_object(actor)?, is_dormant, self.state.oldest_in_flight()))
    }

    /// The coarsest detail level among an actor's channels.
    pub fn detail_level(&self, actor: ObjectIndex) -> Option<usize> {
        let channels = &self.scope.channels;
        channels.family(channels.of_object(actor)?).map(|(_, it)| it.wanted.level().get()).max()
    }

    pub fn predicted_capacity(&self) -> Option<usize> {
        self.scheduler.predicted.capacity
    }

    pub fn channel_count(&self) -> usize {
        self.scope.channels.count()
    }

    /// The actors that have been waiting for room for more than a second.
    pub fn starved_actors(&self, world: &World) -> usize {
        self.scheduler.starved(
            &self.scope.channels,
            world.tick,
            world.protocol.rate().ticks(Duration::from_secs(1)),
        )
    }

    /// Whether an object that was last sent in motion has had nothing new to send for three turns at
    /// most. Three probes in a row are seldom all lost.
    pub fn has_just_stopped(
        &self,
        world: &World,
        complete: Option<Tick>,
        send_interval: u64,
    ) -> bool {
        let Scope { channels, private, .. } = &self.scope;
        channels.active.iter().map(|&(_, actor)| &channels[actor]).any(|channel| {
            world.tick.since(channel.sent[0].tick.near(world.tick)) <= 3 * send_interval
                && channel.is_extrapolated(complete, world, private.rows(world))
        })
    }

    /// The states of an object that the client has had within the rewind window, or is about to get.
    /// `first` is what it had before any was sent.
    pub fn states_sent(
        &self,
        world: &World,
        object: ObjectIndex,
        first: Option<States>,
    ) -> Option<States> {
        let Scope { channels, private, .. } = &self.scope;
        let Some(channel) = channels.of_object(object).map(|index| &channels[index]) else {
            return first;
        };
        let (rows, schema) = (private.rows(world), world.protocol.schema_at(channel.kind));
        let is_lost = |number| self.acks.contains(&(number, Delivery::Lost));
        let mut revoked_at = channel.extra().timing.revoked_at;
        let sent = self.state.states_sent(channel.id, world.oldest_rewound(), rows, is_lost);
        sent.into_iter().fold(first, |states, (mut timestamp, row)| {
            timestamp.is_teleport |= revoked_at
                .take_if(|revoked_at| *revoked_at <= timestamp.tick)
                .is_some_and(|revoked_at| revoked_at >= world.oldest_rewound());
            let (lanes, parts) = (&rows.rounded(row, schema), rows.get(row, schema).parts);
            let Some(mut states) = states else {
                return Some(States::new(timestamp, lanes, parts));
            };
            states.push(timestamp, lanes, parts, u64::MAX);
            Some(states)
        })
    }
}
