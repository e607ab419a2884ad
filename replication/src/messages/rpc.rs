//! One call, as it is sent and as it arrives.

use std::{any::TypeId, fmt, sync::Arc};

use tickwire_codec::{NetId, Wire};

use crate::{
    base::{Error, PacketError, Tick, read_varint, require, write_varint},
    schema::{Direction, Protocol, RpcIndex, RpcType},
};

/// A call, encoded once for all who get it.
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
        let payload = tickwire_codec::encode(value)?;
        if direction == Direction::ToServer {
            (kind.check_finite)(&payload)?;
        }
        Error::check("the call's size", payload.len(), 0, kind.config.max_size)?;
        Ok(Self { rpc, target, payload: payload.into() })
    }

    pub fn kind<'a>(&self, protocol: &'a Protocol) -> &'a RpcType {
        &protocol.rpcs()[self.rpc.0]
    }

    /// Writes what comes before the payload. In a pipe that includes the `ticks` since the call before.
    pub(super) fn write_head(&self, ticks: Option<i64>, head: &mut impl Extend<u8>) {
        write_varint(head, self.rpc.0 << 1 | usize::from(self.target.is_some()));
        // The bit that marks a static id goes to the bottom, where it is cheap.
        self.target
            .into_iter()
            .for_each(|target| write_varint(head, target.to_bits().rotate_left(1)));
        ticks.into_iter().for_each(|ticks| write_varint(head, ticks));
    }

    /// Reads and checks a call that came on `stream`. In a pipe it moves `tick` on.
    pub(super) fn read(
        protocol: &Protocol,
        direction: Direction,
        stream: usize,
        tick: Option<&mut Tick>,
        mut bytes: &[u8],
    ) -> Result<Self, PacketError> {
        let head: usize = read_varint(&mut bytes)?;
        let kind = protocol
            .rpcs()
            .get(head >> 1)
            .filter(|kind| kind.stream == stream && kind.allows(direction));
        let kind = kind.ok_or(PacketError::Invalid("has a call that may not come this way"))?;
        let target = if head & 1 == 1 {
            Some(
                NetId::from_bits(read_varint::<u64>(&mut bytes)?.rotate_right(1))
                    .ok_or(PacketError::Invalid("names an id that cannot exist"))?,
            )
        } else {
            None
        };
        if let Some(tick) = tick {
            *tick = Tick::new(tick.get().wrapping_add_signed(read_varint(&mut bytes)?));
        }
        require(bytes.len() <= kind.config.max_size, "has a call that is larger than its limit")?;
        (kind.check)(bytes).map_err(|error| PacketError::BadRpc(kind.name.clone(), error))?;
        Ok(Self { rpc: RpcIndex(head >> 1), target, payload: bytes.into() })
    }
}

/// A call from the other end. Its bytes have been checked against its type.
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
    /// The name of the call's type.
    pub fn name(&self) -> &str {
        &self.message.kind(&self.protocol).name
    }

    /// The actor or subobject that the call is on, if any.
    pub fn target(&self) -> Option<NetId> {
        self.message.target
    }

    /// The call's value, if it is a `T`.
    pub fn read<T: Wire + 'static>(&self) -> Option<T> {
        let is_ours = self.message.kind(&self.protocol).rust_type == TypeId::of::<T>();
        is_ours.then(|| tickwire_codec::decode(&self.message.payload).ok()).flatten()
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

/// The width of a stream's number.
pub(super) fn stream_bits(protocol: &Protocol) -> u32 {
    usize::BITS - protocol.streams().len().leading_zeros()
}
