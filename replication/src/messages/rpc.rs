//! One RPC, as it is sent and as it arrives.

use std::{any::TypeId, fmt, sync::Arc};

use smallvec::SmallVec;
use tickwire_codec::{NetId, Wire};

use crate::{
    base::{Error, PacketError, Tick, checked_id, read_varint, require, write_varint},
    schema::{Direction, Protocol, RpcIndex, RpcType},
};

/// The most bytes before an RPC's payload.
pub(super) const MAX_HEAD: usize = 32;

/// An RPC, encoded once for all who get it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RpcMessage {
    pub rpc: RpcIndex,
    pub target: Option<NetId>,
    pub payload: Arc<[u8]>,
}

impl RpcMessage {
    pub fn new<T: Wire + 'static>(
        protocol: &Protocol,
        direction: Direction,
        target: Option<NetId>,
        value: &T,
    ) -> Result<Self, Error> {
        let rpc = protocol.rpc_of::<T>()?;
        let kind = &protocol.rpcs()[rpc.0];
        if !kind.allows(direction) {
            return Err(Error::WrongDirection(kind.name.clone()));
        }
        let mut payload = tickwire_codec::encode(value)?;
        if direction == Direction::ToServer {
            (kind.check_finite)(&payload)?;
        }
        if let Some(write) = &kind.write {
            payload = write.convert(&payload).map_err(|error| error.in_field("", &kind.name))?;
        }
        Error::check("the RPC's size", payload.len(), 0, kind.config.max_size)?;
        Ok(Self { rpc, target, payload: payload.into() })
    }

    pub fn kind<'a>(&self, protocol: &'a Protocol) -> &'a RpcType {
        &protocol.rpcs()[self.rpc.0]
    }

    /// What comes before the payload. On a reliable stream that includes the `ticks` since the RPC before.
    pub(super) fn head(&self, ticks: Option<i64>) -> SmallVec<[u8; MAX_HEAD]> {
        let mut head = SmallVec::new();
        write_varint(&mut head, self.rpc.0 << 1 | usize::from(self.target.is_some()));
        // The bit that marks a static id goes to the bottom, where it is cheap.
        self.target
            .into_iter()
            .for_each(|target| write_varint(&mut head, target.to_bits().rotate_left(1)));
        ticks.into_iter().for_each(|ticks| write_varint(&mut head, ticks));
        head
    }

    /// Reads and checks an RPC that came on `stream`. If it came reliably, `tick` is that of the RPC
    /// before, and becomes its own.
    pub(super) fn read(
        protocol: &Protocol,
        direction: Direction,
        stream: usize,
        tick: Option<&mut Tick>,
        mut bytes: &[u8],
    ) -> Result<Self, PacketError> {
        let head: usize = read_varint(&mut bytes)?;
        let kind = (protocol.rpcs().get(head >> 1))
            .filter(|kind| kind.stream == stream && kind.allows(direction))
            .ok_or(PacketError::Invalid("has an RPC that may not come this way"))?;
        let target = match head & 1 {
            1 => Some(checked_id(read_varint::<u64>(&mut bytes)?.rotate_right(1))?),
            _ => None,
        };
        if let Some(tick) = tick {
            *tick = Tick::new(tick.get().wrapping_add_signed(read_varint(&mut bytes)?));
        }
        require(bytes.len() <= kind.config.max_size, "has an RPC that is larger than its limit")?;
        (kind.check)(kind, bytes).map_err(|error| PacketError::BadRpc(kind.name.clone(), error))?;
        Ok(Self { rpc: RpcIndex(head >> 1), target, payload: bytes.into() })
    }
}

/// An RPC from the other end. Its bytes have been checked against its type.
///
/// ```
/// # use tickwire_replication::{Rpc, Wire};
/// # #[derive(Wire)] struct Chat { text: String }
/// # fn handle(rpc: Rpc) {
/// if let Some(Chat { text }) = rpc.read() {
///     println!("{text}");
/// }
/// # }
/// ```
#[derive(Clone)]
pub struct Rpc {
    pub(crate) protocol: Protocol,
    pub(crate) message: RpcMessage,
}

impl Rpc {
    /// The name of the RPC's type, as this end has it.
    pub fn name(&self) -> &str {
        let kind = self.message.kind(&self.protocol);
        kind.own_name.as_ref().unwrap_or(&kind.name)
    }

    /// The actor or subobject that the RPC is on, if any.
    pub fn target(&self) -> Option<NetId> {
        self.message.target
    }

    /// The name of the stream whose order the RPC keeps, or nothing if it is unreliable.
    pub fn stream(&self) -> Option<&str> {
        let kind = self.message.kind(&self.protocol);
        kind.config.reliable.then(|| self.protocol.streams()[kind.stream].name.as_str())
    }

    /// The RPC's value, if it is a `T`.
    pub fn read<T: Wire + 'static>(&self) -> Option<T> {
        let kind = self.message.kind(&self.protocol);
        let is_ours = kind.rust_type == Some(TypeId::of::<T>());
        is_ours.then(|| kind.decode(&self.message.payload).ok()).flatten()
    }
}

impl PartialEq for Rpc {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
    }
}

impl fmt::Debug for Rpc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rpc")
            .field("name", &self.name())
            .field("target", &self.target())
            .field("bytes", &self.message.payload.len())
            .finish()
    }
}

/// The bits in a stream's number.
pub(super) fn stream_bits(protocol: &Protocol) -> u32 {
    usize::BITS - protocol.streams().len().leading_zeros()
}
