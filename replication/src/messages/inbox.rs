//! The receiving ends of one connection's streams, which read what an outbox writes.

use super::{
    chunk::Chunk,
    rpc::{MAX_HEAD, RpcMessage, stream_bits},
};
use crate::{
    base::{PacketError, Tick, limits::MAX_PACKET_SIZE, require},
    entropy::RangeDecoder,
    link::MessageReceiver,
    schema::{Direction, Protocol},
};

#[derive(Debug)]
pub(crate) enum Inbound {
    /// An RPC, and the sender's tick when it was made.
    Rpc(RpcMessage, Tick),
    /// The bytes of a valid [`Chunk`].
    Chunk(Vec<u8>),
}

#[derive(Debug)]
struct InboundStream {
    receiver: MessageReceiver,
    /// The tick of the last RPC on the stream. The next has its tick as a difference from this.
    tick: Tick,
    /// What `tick` becomes with the staged segment, if there is one.
    staged_tick: Option<Tick>,
}

#[derive(Debug)]
pub(crate) struct Inbox {
    protocol: Protocol,
    direction: Direction,
    /// The protocol's streams, and then on a client that of large values.
    streams: Vec<InboundStream>,
    staged: Vec<Inbound>,
}

impl Inbox {
    /// An inbox for the RPCs that go in `direction`.
    pub fn new(protocol: &Protocol, direction: Direction) -> Self {
        let longest = |stream: usize| {
            let rpcs =
                protocol.rpcs().iter().filter(|rpc| rpc.stream == stream && rpc.allows(direction));
            rpcs.map(|rpc| rpc.config.max_size + MAX_HEAD).max().unwrap_or(0)
        };
        let streams = (0..protocol.streams().len())
            .map(longest)
            .chain((direction == Direction::ToClients).then_some(Chunk::MAX_LENGTH))
            .map(MessageReceiver::new)
            .map(|receiver| InboundStream { receiver, tick: Tick::default(), staged_tick: None })
            .collect();
        Self { protocol: protocol.clone(), direction, streams, staged: Vec::new() }
    }

    /// Reads the section of a packet of `tick`.
    pub fn stage(&mut self, tick: Tick, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        const NO_STREAM: PacketError = PacketError::Invalid("names a stream that does not exist");
        let Self { protocol, direction, streams, staged } = self;
        while decoder.bits(1)? == 1 {
            let index = decoder.bits(stream_bits(protocol))? as usize;
            let stream = streams.get_mut(index).ok_or(NO_STREAM)?;
            let is_segment = decoder.bits(1)? == 1;
            if !is_segment {
                let bytes = read_unreliable(decoder)?;
                let rpc = RpcMessage::read(protocol, *direction, index, None, &bytes)?;
                staged.push(Inbound::Rpc(rpc, tick));
                continue;
            }
            require(stream.staged_tick.is_none(), "has two segments of one stream")?;
            let tick = stream.staged_tick.insert(stream.tick);
            stream.receiver.stage(decoder)?;
            for message in stream.receiver.messages() {
                if index < protocol.streams().len() {
                    let rpc = RpcMessage::read(protocol, *direction, index, Some(tick), message)?;
                    staged.push(Inbound::Rpc(rpc, *tick));
                } else {
                    Chunk::read(message)?;
                    staged.push(Inbound::Chunk(message.to_vec()));
                }
            }
        }
        Ok(())
    }

    pub fn commit(&mut self) -> impl Iterator<Item = Inbound> {
        for stream in &mut self.streams {
            if let Some(tick) = stream.staged_tick.take() {
                stream.tick = tick;
                stream.receiver.commit();
            }
        }
        self.staged.drain(..)
    }

    pub fn abort(&mut self) {
        for stream in &mut self.streams {
            stream.staged_tick = None;
            stream.receiver.abort();
        }
        self.staged.clear();
    }
}

fn read_unreliable(decoder: &mut RangeDecoder) -> Result<Vec<u8>, PacketError> {
    let last = decoder.small()?;
    require(last < MAX_PACKET_SIZE as u64, "has an RPC that is longer than a packet")?;
    (0..=last).map(|_| decoder.bits(8).map(|byte| byte as u8)).collect()
}
