//! The sending end of one stream.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{outbox::MessageStats, rpc::RpcMessage};
use crate::{
    base::{PacketNumber, Tick},
    entropy::{Cost, SymbolSink},
    link::{Delivery, Segment, StreamSender},
};

/// What a call counts as in a queue beside its payload, so that empty ones fill it too.
const CALL_OVERHEAD: usize = 32;

/// About the most that an item's number, length and place take.
const FRAME_BYTES: usize = 5;

/// Whether the reliable call at the front of a stream may go.
pub(crate) enum Readiness {
    Ready,
    Wait,
    /// Its actor went before the client could have it.
    Drop,
}

type Head = SmallVec<[u8; 32]>;

/// `P` keeps a call's actor on the client until the call has arrived.
#[derive(Debug)]
pub(super) struct Stream<P> {
    pub pipe: StreamSender,
    pub share: u32,
    /// What the stream may send before it has had more than its share.
    pub credit: Cost,
    /// The bytes, and the number, of the calls that have not arrived.
    pub queued: (usize, usize),
    waiting: VecDeque<(RpcMessage, Tick, Option<P>)>,
    /// The calls in the pipe: where each ends, and its payload's length.
    piped: VecDeque<(u64, usize, Option<P>)>,
    last_piped: Tick,
    unreliable: VecDeque<(RpcMessage, Tick)>,
    /// The planned number of unreliable calls, the planned piece, and their cost.
    planned: (usize, Option<Segment>, Cost),
}

impl<P> Stream<P> {
    pub fn new(share: u32) -> Self {
        let (pipe, credit, queued, waiting, piped, last_piped, unreliable, planned) =
            Default::default();
        Self { pipe, share, credit, queued, waiting, piped, last_piped, unreliable, planned }
    }

    pub fn has_room(&self, call: &RpcMessage, limit: usize) -> bool {
        self.queued.1 == 0
            || self.queued.0 + call.payload.len() + CALL_OVERHEAD * (self.queued.1 + 1) <= limit
    }

    pub fn push(&mut self, call: RpcMessage, tick: Tick, reliable: bool, pin: Option<P>) {
        self.queued = (self.queued.0 + call.payload.len(), self.queued.1 + 1);
        if reliable {
            self.waiting.push_back((call, tick, pin))
        } else {
            self.unreliable.push_back((call, tick))
        }
    }

    /// Moves into the pipe the calls that may go, and the unreliable ones that no packet of `largest`
    /// bytes would hold.
    pub fn admit(
        &mut self,
        largest: usize,
        stats: &mut MessageStats,
        clear: &mut impl FnMut(&RpcMessage, &mut Option<P>) -> Readiness,
    ) {
        while let Some((call, tick, mut pin)) = self.waiting.pop_front() {
            match clear(&call, &mut pin) {
                Readiness::Ready => self.pipe_call(&call, tick, pin, stats),
                Readiness::Drop => {
                    stats.undeliverable += 1;
                    self.dequeue(call.payload.len());
                }
                Readiness::Wait => {
                    self.waiting.push_front((call, tick, pin));
                    break;
                }
            }
        }
        while self.unreliable.front().is_some_and(|(call, _)| framed_length(call) > largest) {
            self.unreliable
                .pop_front()
                .into_iter()
                .for_each(|(call, tick)| self.pipe_call(&call, tick, None, stats));
        }
    }

    fn pipe_call(
        &mut self,
        call: &RpcMessage,
        tick: Tick,
        pin: Option<P>,
        stats: &mut MessageStats,
    ) {
        let mut head = Head::new();
        call.write_head(
            Some(
                tick.get().wrapping_sub(std::mem::replace(&mut self.last_piped, tick).get()) as i64
            ),
            &mut head,
        );
        stats.count(call, head.len());
        self.piped.push_back((
            self.pipe.push_message(&head, &call.payload),
            call.payload.len(),
            pin,
        ));
    }

    fn dequeue(&mut self, payload: usize) {
        self.queued = (self.queued.0 - payload, self.queued.1 - 1);
    }

    pub fn has_content(&self) -> bool {
        !self.unreliable.is_empty() || self.pipe.next_segment().is_some()
    }

    /// What it would take to send all that can be sent, as far as `most`.
    pub fn need(&self, most: Cost) -> Cost {
        let mut bytes = self.pipe.next_segment().map_or(0, |_| self.pipe.backlog() + FRAME_BYTES);
        for (call, _) in &self.unreliable {
            if Cost::bytes(bytes) >= most {
                break;
            }
            bytes += framed_length(call);
        }
        Cost::bytes(bytes).min(most)
    }

    /// The least room that is of use: the next unreliable call cannot be split.
    pub fn least_useful(&self) -> Cost {
        self.unreliable.front().map_or(Cost::ZERO, |(call, _)| Cost::bytes(framed_length(call)))
    }

    /// Plans items that each start with `announcement`, and returns their cost. The two kinds take
    /// turns at going first.
    pub fn plan(&mut self, room: Cost, announcement: Cost, pipe_first: bool) -> Cost {
        let plan_piece = |room: Cost| {
            self.pipe.plan(room - announcement).map(|(piece, cost)| (piece, cost + announcement))
        };
        let mut piece = if pipe_first { plan_piece(room) } else { None };
        let (mut cost, mut count) = (piece.map_or(Cost::ZERO, |(_, cost)| cost), 0);
        for (call, _) in &self.unreliable {
            let next = cost + announcement + Cost::of(|meter| write_unreliable(call, meter));
            if next > room {
                break;
            }
            (cost, count) = (next, count + 1);
        }
        if !pipe_first {
            piece = plan_piece(room - cost);
            cost += piece.map_or(Cost::ZERO, |(_, cost)| cost);
        }
        self.planned = (count, piece.map(|(piece, _)| piece), cost);
        cost
    }

    /// `announce` is told whether the item is a piece.
    pub fn write<S: SymbolSink>(&self, sink: &mut S, announce: impl Fn(&mut S, bool)) {
        for (call, _) in self.unreliable.iter().take(self.planned.0) {
            announce(sink, false);
            write_unreliable(call, sink);
        }
        if let Some(piece) = self.planned.1 {
            announce(sink, true);
            self.pipe.write(piece, sink);
        }
    }

    /// Returns what the plan cost.
    pub fn commit(&mut self, number: PacketNumber, stats: &mut MessageStats) -> Cost {
        let (count, piece, cost) = std::mem::take(&mut self.planned);
        for _ in 0..count {
            let Some((call, _)) = self.unreliable.pop_front() else { break };
            stats.count(&call, head_of(&call).len());
            self.dequeue(call.payload.len());
        }
        piece.into_iter().for_each(|piece| self.pipe.on_sent(number, piece));
        self.credit = self.credit - cost;
        cost
    }

    /// Gives back the pins of the calls that have now arrived.
    pub fn on_ack(
        &mut self,
        number: PacketNumber,
        delivery: Delivery,
        release: &mut impl FnMut(P),
    ) {
        self.pipe.on_ack(number, delivery);
        while self.piped.front().is_some_and(|(end, ..)| *end <= self.pipe.acked()) {
            let Some((_, payload, pin)) = self.piped.pop_front() else { break };
            self.dequeue(payload);
            pin.into_iter().for_each(&mut *release);
        }
    }
}

fn head_of(call: &RpcMessage) -> Head {
    let mut head = Head::new();
    call.write_head(None, &mut head);
    head
}

fn framed_length(call: &RpcMessage) -> usize {
    head_of(call).len() + call.payload.len() + FRAME_BYTES
}

fn write_unreliable(call: &RpcMessage, sink: &mut impl SymbolSink) {
    let head = head_of(call);
    sink.small((head.len() + call.payload.len() - 1) as u64);
    head.iter().chain(call.payload.iter()).for_each(|&byte| sink.bits(byte.into(), 8));
}
