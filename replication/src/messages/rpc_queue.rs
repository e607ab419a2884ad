//! The RPCs that wait to be sent on one stream.
//!
//! A reliable RPC becomes a message on the reliable stream. An unreliable one goes straight into a
//! packet, unless no packet could hold it.

use std::collections::VecDeque;

use super::rpc::RpcMessage;
use crate::{
    base::{PacketNumber, Tick},
    entropy::{Cost, SymbolSink},
    link::{Delivery, MessageSender},
};

/// What an RPC counts as in a queue beside its payload, so that empty ones fill it too.
const RPC_OVERHEAD: usize = 32;

/// About the most that an item's stream number, length and offset take.
const ITEM_HEADER_BYTES: usize = 5;

/// Whether the reliable RPC at the front of a queue may be sent.
pub(crate) enum Readiness {
    Ready,
    /// The client does not have its object yet.
    Wait,
    /// Its object went before the client could have it.
    Drop,
}

/// What one connection's RPCs and large values have cost.
#[derive(Clone, Debug, Default)]
pub(crate) struct MessageStats {
    /// By type of RPC: how many were sent, and their bytes.
    pub rpcs: Vec<(u64, u64)>,
    pub rpc_cost: Cost,
    pub large_value_cost: Cost,
    /// The reliable RPCs that were dropped.
    pub undeliverable: u64,
}

impl MessageStats {
    fn count(&mut self, rpc: &RpcMessage, head: &[u8]) {
        self.rpcs.resize(self.rpcs.len().max(rpc.rpc.0 + 1), (0, 0));
        let (count, bytes) = &mut self.rpcs[rpc.rpc.0];
        *count += 1;
        *bytes += (head.len() + rpc.payload.len()) as u64;
    }
}

/// `P` is the sender's record that keeps an RPC's object on the client until the RPC has arrived.
#[derive(Debug)]
pub(super) struct RpcQueue<P> {
    pub stream: MessageSender,
    /// The stream's weight when the budget is shared out.
    pub share: u32,
    /// What it may send before it has had more than its share.
    pub credit: Cost,
    /// The bytes of the RPCs in the three queues below, with the overhead of each.
    size: usize,
    /// The reliable RPCs that are not on the stream yet.
    waiting: VecDeque<(RpcMessage, Tick, Option<P>)>,
    /// The RPCs on the stream: the offset at which each ends, and what it adds to `size`.
    unacked: VecDeque<(u64, usize, Option<P>)>,
    unreliable: VecDeque<(RpcMessage, Tick)>,
    /// The tick of the last RPC on the stream. The next has its tick as a difference from this.
    last_tick: Tick,
    /// How many unreliable RPCs the next packet takes.
    planned_unreliable: usize,
    planned_cost: Cost,
}

impl<P> RpcQueue<P> {
    pub fn new(share: u32) -> Self {
        Self {
            stream: MessageSender::default(),
            share,
            credit: Cost::ZERO,
            size: 0,
            waiting: VecDeque::new(),
            unacked: VecDeque::new(),
            unreliable: VecDeque::new(),
            last_tick: Tick::default(),
            planned_unreliable: 0,
            planned_cost: Cost::ZERO,
        }
    }

    /// The RPCs that have not left, and the reliable ones that have not arrived.
    pub fn len(&self) -> usize {
        self.waiting.len() + self.unacked.len() + self.unreliable.len()
    }

    /// An empty queue takes any one RPC.
    pub fn has_room(&self, rpc: &RpcMessage, limit: usize) -> bool {
        self.size == 0 || self.size + queued_size(rpc) <= limit
    }

    pub fn push(&mut self, rpc: RpcMessage, tick: Tick, reliable: bool, pending: Option<P>) {
        self.size += queued_size(&rpc);
        if reliable {
            self.waiting.push_back((rpc, tick, pending))
        } else {
            self.unreliable.push_back((rpc, tick))
        }
    }

    /// Puts on the stream the reliable RPCs that are ready, and the unreliable ones that take more
    /// than `largest` bytes.
    pub fn start_ready(
        &mut self,
        largest: usize,
        stats: &mut MessageStats,
        readiness: &mut impl FnMut(&RpcMessage, &mut Option<P>) -> Readiness,
    ) {
        while let Some((rpc, tick, mut pending)) = self.waiting.pop_front() {
            match readiness(&rpc, &mut pending) {
                Readiness::Ready => self.start(&rpc, tick, pending, stats),
                Readiness::Drop => {
                    stats.undeliverable += 1;
                    self.size -= queued_size(&rpc);
                }
                Readiness::Wait => {
                    self.waiting.push_front((rpc, tick, pending));
                    break;
                }
            }
        }
        while self.unreliable.front().is_some_and(|(rpc, _)| item_length(rpc) > largest)
            && let Some((rpc, tick)) = self.unreliable.pop_front()
        {
            self.start(&rpc, tick, None, stats);
        }
    }

    fn start(
        &mut self,
        rpc: &RpcMessage,
        tick: Tick,
        pending: Option<P>,
        stats: &mut MessageStats,
    ) {
        let head = rpc.head(Some(tick.get().wrapping_sub(self.last_tick.get()) as i64));
        self.last_tick = tick;
        stats.count(rpc, &head);
        let end = self.stream.push_message(&head, &rpc.payload);
        self.unacked.push_back((end, queued_size(rpc), pending));
    }

    pub fn has_content(&self) -> bool {
        !self.unreliable.is_empty() || self.stream.has_content()
    }

    /// What it would take to send all that can be sent, up to `most`.
    pub fn demand(&self, most: Cost) -> Cost {
        let mut bytes =
            if self.stream.has_content() { self.stream.backlog() + ITEM_HEADER_BYTES } else { 0 };
        for (rpc, _) in &self.unreliable {
            if Cost::bytes(bytes) >= most {
                break;
            }
            bytes += item_length(rpc);
        }
        Cost::bytes(bytes).min(most)
    }

    /// The least room that is of use, since the next unreliable RPC cannot be split.
    pub fn least_useful(&self) -> Cost {
        self.unreliable.front().map_or(Cost::ZERO, |(rpc, _)| Cost::bytes(item_length(rpc)))
    }

    /// Chooses a segment and unreliable RPCs for the next packet, and returns their cost. Each of these
    /// items also costs a `tag`.
    pub fn plan(&mut self, room: Cost, tag: Cost, segment_first: bool) -> Cost {
        let mut plan_segment =
            |room: Cost| self.stream.plan(room - tag).map_or(Cost::ZERO, |cost| cost + tag);
        let mut cost = if segment_first { plan_segment(room) } else { Cost::ZERO };
        self.planned_unreliable = 0;
        for (rpc, _) in &self.unreliable {
            let with_rpc = cost + tag + Cost::of(|cost| write_unreliable(rpc, cost));
            if with_rpc > room {
                break;
            }
            cost = with_rpc;
            self.planned_unreliable += 1;
        }
        if !segment_first {
            cost += plan_segment(room - cost);
        }
        self.planned_cost = cost;
        cost
    }

    /// Writes the planned items. `write_tag` starts each, and is told whether it is a segment.
    pub fn write<S: SymbolSink>(&self, sink: &mut S, write_tag: impl Fn(&mut S, bool)) {
        for (rpc, _) in self.unreliable.iter().take(self.planned_unreliable) {
            write_tag(sink, false);
            write_unreliable(rpc, sink);
        }
        if self.stream.planned_cost().is_some() {
            write_tag(sink, true);
            self.stream.write(sink);
        }
    }

    /// The planned items have left in packet `number`. Returns their cost.
    pub fn on_sent(&mut self, number: PacketNumber, stats: &mut MessageStats) -> Cost {
        for (rpc, _) in self.unreliable.drain(..std::mem::take(&mut self.planned_unreliable)) {
            stats.count(&rpc, &rpc.head(None));
            self.size -= queued_size(&rpc);
        }
        self.stream.on_sent(number);
        self.credit = self.credit - self.planned_cost;
        std::mem::take(&mut self.planned_cost)
    }

    /// Calls `release` with the record of each RPC that has now arrived.
    pub fn on_ack(
        &mut self,
        number: PacketNumber,
        delivery: Delivery,
        release: &mut impl FnMut(P),
    ) {
        self.stream.on_ack(number, delivery);
        while self.unacked.front().is_some_and(|&(end, ..)| end <= self.stream.acked())
            && let Some((_, size, pending)) = self.unacked.pop_front()
        {
            self.size -= size;
            pending.into_iter().for_each(&mut *release);
        }
    }
}

fn queued_size(rpc: &RpcMessage) -> usize {
    rpc.payload.len() + RPC_OVERHEAD
}

/// The most bytes that an unreliable RPC takes in a packet.
fn item_length(rpc: &RpcMessage) -> usize {
    rpc.head(None).len() + rpc.payload.len() + ITEM_HEADER_BYTES
}

fn write_unreliable(rpc: &RpcMessage, sink: &mut impl SymbolSink) {
    let head = rpc.head(None);
    sink.small((head.len() + rpc.payload.len() - 1) as u64);
    head.iter().chain(rpc.payload.iter()).for_each(|&byte| sink.bits(byte.into(), 8));
}
