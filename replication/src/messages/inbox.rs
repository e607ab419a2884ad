//! The receiving ends of one connection's streams.

use super::{
    chunk::Chunk,
    rpc::{RpcMessage, stream_bits},
};
use crate::{
    base::{PacketError, Tick, limits::MAX_PACKET_SIZE, require},
    entropy::RangeDecoder,
    link::MessageReceiver,
    schema::{Direction, Protocol},
};

/// The most bytes before a call's payload.
const MAX_HEAD: usize = 32;

#[derive(Debug)]
pub(crate) enum Inbound {
    /// With the sender's tick.
    Rpc(RpcMessage, Tick),
    /// The bytes of a valid [`Chunk`].
    Chunk(Vec<u8>),
}

#[derive(Debug)]
struct Stream {
    pipe: MessageReceiver,
    /// That of the last call through the pipe.
    tick: Tick,
    /// The same, once the staged piece is kept; nothing if there is no such piece.
    staged_tick: Option<Tick>,
}

#[derive(Debug)]
pub(crate) struct Inbox {
    protocol: Protocol,
    direction: Direction,
    streams: Vec<Stream>,
    staged: Vec<Inbound>,
}

impl Inbox {
    /// For the calls that go in `direction`. Large values go to clients only.
    pub fn new(protocol: &Protocol, direction: Direction) -> Self {
        let longest = |stream: usize| {
            let calls =
                protocol.rpcs().iter().filter(|rpc| rpc.stream == stream && rpc.allows(direction));
            calls.map(|rpc| rpc.config.max_size + MAX_HEAD).max().unwrap_or(0)
        };
        let limits = (0..protocol.streams().len())
            .map(longest)
            .chain((direction == Direction::ToClients).then_some(Chunk::MAX_LENGTH));
        let streams = limits
            .map(|limit| Stream {
                pipe: MessageReceiver::new(limit),
                tick: Tick::default(),
                staged_tick: None,
            })
            .collect();
        Self { protocol: protocol.clone(), direction, streams, staged: Vec::new() }
    }

    /// Reads the section of a packet of `tick`.
    pub fn stage(&mut self, tick: Tick, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let Self { protocol, direction, streams, staged } = self;
        while decoder.bits(1)? == 1 {
            let index = decoder.bits(stream_bits(protocol))? as usize;
            let stream = streams
                .get_mut(index)
                .ok_or(PacketError::Invalid("names a stream that does not exist"))?;
            if decoder.bits(1)? == 0 {
                let length = decoder.small()?;
                require(
                    length < MAX_PACKET_SIZE as u64,
                    "has a call that is longer than a packet",
                )?;
                let bytes = (0..=length)
                    .map(|_| decoder.bits(8).map(|byte| byte as u8))
                    .collect::<Result<Vec<_>, _>>()?;
                staged.push(Inbound::Rpc(
                    RpcMessage::read(protocol, *direction, index, None, &bytes)?,
                    tick,
                ));
                continue;
            }
            require(stream.staged_tick.is_none(), "has two pieces of one stream")?;
            let tick = stream.staged_tick.insert(stream.tick);
            stream.pipe.stage(decoder)?;
            for message in stream.pipe.messages() {
                staged.push(if index < protocol.streams().len() {
                    Inbound::Rpc(
                        RpcMessage::read(protocol, *direction, index, Some(tick), message)?,
                        *tick,
                    )
                } else {
                    Chunk::read(message).map(|_| Inbound::Chunk(message.to_vec()))?
                });
            }
        }
        Ok(())
    }

    pub fn commit(&mut self) -> impl Iterator<Item = Inbound> {
        for stream in &mut self.streams {
            if let Some(tick) = stream.staged_tick.take() {
                stream.tick = tick;
                stream.pipe.commit();
            }
        }
        self.staged.drain(..)
    }

    pub fn abort(&mut self) {
        self.streams
            .iter_mut()
            .filter_map(|stream| stream.staged_tick.take().map(|_| &mut stream.pipe))
            .for_each(MessageReceiver::abort);
        self.staged.clear();
    }
}
