//! The sending ends of one connection's streams, and their shares of the budget.
//!
//! In each turn, a stream with something to send gains credit by its share. State leaves room for that
//! much. What state does not use the streams may, and the other way round.
//!
//! The section is a list of items, each a segment of a stream or one unreliable RPC. An item starts
//! with a *tag*: a one bit, the stream's number, and a bit for a segment. A zero bit ends the list.

use smallvec::SmallVec;

use super::{
    chunk::Chunk,
    rpc::{RpcMessage, stream_bits},
    rpc_queue::{MessageStats, Readiness, RpcQueue},
};
use crate::{
    base::{PacketNumber, Tick},
    entropy::{Cost, RangeEncoder, SymbolSink},
    link::{Delivery, MessageSender},
    schema::Protocol,
};

/// The weights of state and of large values, beside the shares of the protocol's streams.
const STATE_SHARE: u64 = 2;
const LARGE_VALUES_SHARE: u32 = 1;

/// A stream saves up its credit until it can send this much. A smaller segment would be mostly header.
const MIN_SEGMENT: Cost = Cost::bytes(24);

/// The most that a packet's header takes, but for rare cases.
const HEADER_BYTES: usize = 12;

/// `P` is the sender's record that keeps an RPC's object on the client until the RPC has arrived.
#[derive(Debug)]
pub(crate) struct Outbox<P> {
    pub stats: MessageStats,
    protocol: Protocol,
    /// One for each of the protocol's streams, and then one whose stream carries large values.
    queues: Vec<RpcQueue<P>>,
    /// What is left of this tick's budget.
    budget: Cost,
    /// [`MIN_SEGMENT`], or this tick's whole budget if that is less.
    min_segment: Cost,
    /// Whether segments get room before unreliable RPCs. It changes in each tick.
    segments_first: bool,
    /// Whether an urgent RPC has been queued since the last turn.
    has_urgent: bool,
}

impl<P> Outbox<P> {
    pub fn new(protocol: &Protocol) -> Self {
        let shares = protocol.streams().iter().map(|stream| stream.share);
        Self {
            stats: MessageStats::default(),
            protocol: protocol.clone(),
            queues: shares.chain([LARGE_VALUES_SHARE]).map(RpcQueue::new).collect(),
            budget: Cost::ZERO,
            min_segment: Cost::ZERO,
            segments_first: false,
            has_urgent: false,
        }
    }

    /// Whether the RPC's queue can take it, within its limit of bytes and `max_count` RPCs.
    pub fn has_room(&self, rpc: &RpcMessage, max_count: usize) -> bool {
        let index = rpc.kind(&self.protocol).stream;
        self.queues[index].has_room(rpc, self.protocol.streams()[index].queue_limit)
            && self.queues[index].len() < max_count
    }

    pub fn push(&mut self, rpc: RpcMessage, tick: Tick, pending: Option<P>) {
        let kind = rpc.kind(&self.protocol);
        self.has_urgent |= kind.config.urgent;
        self.queues[kind.stream].push(rpc, tick, kind.config.reliable, pending);
    }

    /// Whether an RPC asks for a turn ahead of the send rate.
    pub fn has_urgent(&self) -> bool {
        self.has_urgent
    }

    /// Whether every RPC has been sent, and every reliable one has arrived.
    pub fn is_delivered(&self) -> bool {
        self.queues.iter().all(|queue| queue.len() == 0)
    }

    /// Returns the offset at which the chunk ends in its stream.
    pub fn push_chunk(&mut self, chunk: &Chunk) -> u64 {
        let mut head = SmallVec::<[u8; 32]>::new();
        let body = chunk.write_head(&mut head);
        self.queues[self.protocol.streams().len()].stream.push_message(&head, body)
    }

    /// The stream of large values.
    pub fn chunks(&self) -> &MessageSender {
        &self.queues[self.protocol.streams().len()].stream
    }

    /// Starts to send the RPCs that are ready, for packets of at most `packet_size` bytes.
    pub fn start_ready(
        &mut self,
        packet_size: usize,
        mut readiness: impl FnMut(&RpcMessage, &mut Option<P>) -> Readiness,
    ) {
        let largest = packet_size.saturating_sub(HEADER_BYTES);
        for queue in &mut self.queues {
            queue.start_ready(largest, &mut self.stats, &mut readiness);
        }
    }

    /// Starts a tick, in which this many bytes may be sent.
    pub fn set_budget(&mut self, bytes: usize) {
        self.budget = Cost::bytes(bytes);
        self.min_segment = MIN_SEGMENT.min(self.budget);
        self.segments_first = !self.segments_first;
    }

    /// Shares out what is left of the tick's budget as credit.
    pub fn begin_turn(&mut self, state_has_content: bool) {
        self.has_urgent = false;
        let busy = self.queues.iter().filter(|queue| queue.has_content());
        let shares = busy.map(|queue| u64::from(queue.share)).sum::<u64>()
            + u64::from(state_has_content) * STATE_SHARE;
        for queue in &mut self.queues {
            if queue.has_content() {
                let weighted = u128::from(self.budget.0) * u128::from(queue.share);
                let gain = Cost((weighted / u128::from(shares.max(1))) as u64);
                queue.credit = gain + queue.credit.min(self.min_segment.max(queue.least_useful()));
            } else {
                queue.credit = Cost::ZERO;
            }
        }
    }

    /// Whether something can be sent within the budget.
    pub fn has_content(&self) -> bool {
        self.budget >= self.min_segment && self.has_backlog()
    }

    /// Whether anything could be sent, given room.
    pub fn has_backlog(&self) -> bool {
        self.queues.iter().any(RpcQueue::has_content)
    }

    /// The room that state must leave for the streams in the next packet.
    pub fn reserved(&self) -> Cost {
        self.queues.iter().map(|queue| self.reserved_for(queue)).sum::<Cost>().min(self.budget)
    }

    /// A queue gets room once its credit covers all that it has, or a useful part.
    fn reserved_for(&self, queue: &RpcQueue<P>) -> Cost {
        let demand = queue.demand(queue.credit + Cost(1));
        let is_useful =
            demand <= queue.credit || queue.credit >= self.min_segment.max(queue.least_useful());
        if is_useful { demand.min(queue.credit) } else { Cost::ZERO }
    }

    /// Plans the next packet's section, and returns whether there is one. The stream that asks
    /// least goes first, so that a short RPC never waits behind a long one.
    pub fn plan(&mut self, room: Cost) -> bool {
        let tag = Cost::bits(u64::from(stream_bits(&self.protocol)) + 2);
        let mut order: SmallVec<[(Cost, usize); 32]> =
            self.queues.iter().map(|queue| self.reserved_for(queue)).zip(0..).collect();
        order.sort_unstable();
        let room = room.min(self.budget) - Cost::bits(1);
        let mut for_later = order.iter().map(|&(reserved, _)| reserved).sum::<Cost>();
        let mut used = Cost::ZERO;
        for (reserved, index) in order {
            for_later = for_later - reserved;
            let left = room - used;
            let room = reserved.min(left).max(left - for_later);
            used += self.queues[index].plan(room, tag, self.segments_first);
        }
        used > Cost::ZERO
    }

    pub fn write(&self, encoder: &mut RangeEncoder) {
        for (index, queue) in self.queues.iter().enumerate() {
            queue.write(encoder, |encoder, is_segment| {
                encoder.bits(1, 1);
                encoder.bits(index as u64, stream_bits(&self.protocol));
                encoder.bits(is_segment.into(), 1);
            });
        }
        encoder.bits(0, 1);
    }

    /// The planned section has left in packet `number`.
    pub fn commit(&mut self, number: PacketNumber) {
        for (index, queue) in self.queues.iter_mut().enumerate() {
            let cost = queue.on_sent(number, &mut self.stats);
            self.budget = self.budget - cost;
            if index < self.protocol.streams().len() {
                self.stats.rpc_cost += cost;
            } else {
                self.stats.large_value_cost += cost;
            }
        }
    }

    /// Calls `release` with the record of each RPC that has now arrived.
    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery, mut release: impl FnMut(P)) {
        self.queues.iter_mut().for_each(|queue| queue.on_ack(number, delivery, &mut release));
    }
}
