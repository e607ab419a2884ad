//! All the streams of one connection, and their shares of the budget.
//!
//! Each tick a stream with something to send gains credit by its share. State leaves room for that
//! much, and what either does not use, the other may.

use smallvec::SmallVec;

use super::{
    chunk::Chunk,
    rpc::{RpcMessage, stream_bits},
    stream::{Readiness, Stream},
};
use crate::{
    base::{PacketNumber, Tick},
    entropy::{Cost, RangeEncoder, SymbolSink},
    link::Delivery,
    schema::Protocol,
};

const STATE_SHARE: u64 = 2;
const LARGE_VALUES_SHARE: u32 = 1;

/// A stream saves up for a turn of this size: a smaller piece would be mostly frame.
const LEAST_TURN: Cost = Cost::bytes(24);

/// The most that a header takes of a packet, but for freak cases.
const HEADER_BYTES: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct MessageStats {
    /// By type of call: how many, and their bytes.
    pub rpcs: Vec<(u64, u64)>,
    pub rpc_cost: Cost,
    pub large_value_cost: Cost,
    pub undeliverable: u64,
}

impl MessageStats {
    pub(super) fn count(&mut self, call: &RpcMessage, head: usize) {
        self.rpcs.resize(self.rpcs.len().max(call.rpc.0 + 1), (0, 0));
        let (calls, bytes) = &mut self.rpcs[call.rpc.0];
        (*calls, *bytes) = (*calls + 1, *bytes + (head + call.payload.len()) as u64);
    }
}

#[derive(Debug)]
pub(crate) struct Outbox<P> {
    pub stats: MessageStats,
    protocol: Protocol,
    /// The protocol's streams, then that of large values.
    streams: Vec<Stream<P>>,
    /// What is left of this tick's room.
    room: Cost,
    least_turn: Cost,
    turns: u64,
}

impl<P> Outbox<P> {
    pub fn new(protocol: &Protocol) -> Self {
        let shares =
            protocol.streams().iter().map(|stream| stream.share).chain([LARGE_VALUES_SHARE]);
        let (stats, room, least_turn) = Default::default();
        Self {
            stats,
            protocol: protocol.clone(),
            streams: shares.map(Stream::new).collect(),
            room,
            least_turn,
            turns: 0,
        }
    }

    /// Whether the call's stream can take it, if that may hold `max_count` calls.
    pub fn has_room(&self, call: &RpcMessage, max_count: usize) -> bool {
        let index = call.kind(&self.protocol).stream;
        self.streams[index].has_room(call, self.protocol.streams()[index].queue_limit)
            && self.streams[index].queued.1 < max_count
    }

    pub fn push(&mut self, call: RpcMessage, tick: Tick, pin: Option<P>) {
        let kind = call.kind(&self.protocol);
        self.streams[kind.stream].push(call, tick, kind.config.reliable, pin);
    }

    /// Whether every call has been sent, and every reliable one has arrived.
    pub fn is_delivered(&self) -> bool {
        self.streams.iter().all(|stream| stream.queued.1 == 0)
    }

    /// Returns where the chunk ends in its stream.
    pub fn push_chunk(&mut self, chunk: &Chunk) -> u64 {
        let mut head = SmallVec::<[u8; 32]>::new();
        let body = chunk.write_head(&mut head);
        self.streams[self.protocol.streams().len()].pipe.push_message(&head, body)
    }

    pub fn chunks_acked(&self) -> u64 {
        self.streams[self.protocol.streams().len()].pipe.acked()
    }

    pub fn chunk_backlog(&self) -> usize {
        self.streams[self.protocol.streams().len()].pipe.backlog()
    }

    /// Lets the calls go that `clear` allows, for packets of at most `packet_size` bytes.
    pub fn start_ready(
        &mut self,
        packet_size: usize,
        mut clear: impl FnMut(&RpcMessage, &mut Option<P>) -> Readiness,
    ) {
        let largest = packet_size.saturating_sub(HEADER_BYTES);
        self.streams
            .iter_mut()
            .for_each(|stream| stream.admit(largest, &mut self.stats, &mut clear));
    }

    /// Sets a new tick's room, in bytes.
    pub fn set_budget(&mut self, room: usize) {
        (self.room, self.turns) = (Cost::bytes(room), self.turns + 1);
        self.least_turn = LEAST_TURN.min(self.room);
    }

    /// Shares out what is left of it.
    pub fn begin_turn(&mut self, state_has_content: bool) {
        let busy = self.streams.iter().filter(|stream| stream.has_content());
        let shares = busy.map(|stream| u64::from(stream.share)).sum::<u64>()
            + u64::from(state_has_content) * STATE_SHARE;
        for stream in &mut self.streams {
            let grant = Cost(
                (u128::from(self.room.0) * u128::from(stream.share) / u128::from(shares.max(1)))
                    as u64,
            );
            let most = grant + self.least_turn.max(stream.least_useful());
            stream.credit =
                if stream.has_content() { (stream.credit + grant).min(most) } else { Cost::ZERO };
        }
    }

    pub fn has_content(&self) -> bool {
        self.room >= self.least_turn && self.has_backlog()
    }

    /// Whether anything could be sent, given room.
    pub fn has_backlog(&self) -> bool {
        self.streams.iter().any(Stream::has_content)
    }

    /// What the streams have a right to in the next packet.
    pub fn reserved(&self) -> Cost {
        self.streams.iter().map(|stream| self.entitlement(stream)).sum::<Cost>().min(self.room)
    }

    fn entitlement(&self, stream: &Stream<P>) -> Cost {
        let need = stream.need(stream.credit + Cost(1));
        let is_worth_it =
            need <= stream.credit || stream.credit >= self.least_turn.max(stream.least_useful());
        if is_worth_it { need.min(stream.credit) } else { Cost::ZERO }
    }

    /// Plans the next packet's section, and returns whether there is one. The stream that asks
    /// least goes first, so that a short call never waits behind a long one.
    pub fn plan(&mut self, room: Cost) -> bool {
        let announcement = Cost::bits(u64::from(stream_bits(&self.protocol)) + 2);
        let mut order: SmallVec<[(Cost, usize); 32]> =
            self.streams.iter().map(|stream| self.entitlement(stream)).zip(0..).collect();
        order.sort_unstable();
        let room = room.min(self.room) - Cost::bits(1);
        let (mut used, mut promised) =
            (Cost::ZERO, order.iter().map(|&(entitlement, _)| entitlement).sum::<Cost>());
        for (entitlement, index) in order {
            promised = promised - entitlement;
            let left = room - used;
            used += self.streams[index].plan(
                entitlement.min(left).max(left - promised),
                announcement,
                self.turns % 2 == 1,
            );
        }
        used > Cost::ZERO
    }

    pub fn write(&self, encoder: &mut RangeEncoder) {
        for (index, stream) in self.streams.iter().enumerate() {
            stream.write(encoder, |encoder, is_piece| {
                SymbolSink::bits(encoder, 1, 1);
                SymbolSink::bits(encoder, index as u64, stream_bits(&self.protocol));
                SymbolSink::bits(encoder, is_piece.into(), 1);
            });
        }
        encoder.bits(0, 1);
    }

    pub fn commit(&mut self, number: PacketNumber) {
        for (index, stream) in self.streams.iter_mut().enumerate() {
            let cost = stream.commit(number, &mut self.stats);
            self.room = self.room - cost;
            *(if index < self.protocol.streams().len() {
                &mut self.stats.rpc_cost
            } else {
                &mut self.stats.large_value_cost
            }) += cost;
        }
    }

    /// Gives back the pins of the calls that have now arrived.
    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery, mut release: impl FnMut(P)) {
        self.streams.iter_mut().for_each(|stream| stream.on_ack(number, delivery, &mut release));
    }
}
