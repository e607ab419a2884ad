//! The types of RPC that a protocol has, and the streams that carry them.

use std::any::{TypeId, type_name};

use tickwire_codec::{
    BitWriter, DecodeError, EncodeError, Layout, Lossless, Wire,
    mapping::{Mapping, Names},
};

use super::binding::CAN_ADOPT;

/// The stream that RPCs use unless they name another.
pub(super) const DEFAULT_STREAM: &str = "default";

/// Which end may send an RPC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// Only clients may send it.
    ToServer,
    /// Only the server may send it.
    ToClients,
    /// Either end may send it.
    Both,
}

/// How the RPCs of one type travel.
#[derive(Clone, Debug)]
#[must_use]
pub struct RpcConfig {
    pub(super) name: Option<String>,
    pub(crate) aliases: Vec<String>,
    pub(crate) optional: bool,
    pub(super) stream: String,
    pub(crate) reliable: bool,
    pub(crate) direction: Option<Direction>,
    pub(crate) max_size: usize,
    pub(crate) echo: bool,
    pub(crate) urgent: bool,
}

impl RpcConfig {
    /// Reliable and in order, on the stream `"default"`, up to 64 KiB each. It still needs a
    /// [`direction`](Self::direction).
    pub fn new() -> Self {
        Self {
            name: None,
            aliases: Vec::new(),
            optional: false,
            stream: DEFAULT_STREAM.into(),
            reliable: true,
            direction: None,
            max_size: 64 * 1024,
            echo: false,
            urgent: false,
        }
    }

    /// The name by which both ends match the type. Unless set, it is the type's `#[wire(name)]`, or
    /// else its own without its module. Name a generic type or a tuple, which compilers may spell
    /// differently.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds a name that another version may have for the type, as its `#[wire(alias)]` does.
    pub fn alias(mut self, name: impl Into<String>) -> Self {
        self.aliases.push(name.into());
        self
    }

    /// Lets the other end lack the type, as its `#[wire(optional)]` does. Sending one to an end that lacks
    /// it then does nothing.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// The [stream](StreamConfig) that carries the RPCs.
    pub fn stream(mut self, name: impl Into<String>) -> Self {
        self.stream = name.into();
        self
    }

    /// Sends each RPC once. It may be lost, and waits for no earlier one.
    pub fn unreliable(mut self) -> Self {
        self.reliable = false;
        self
    }

    /// Sends each RPC in the next tick, even if the connection's
    /// [send rate](crate::ConnectionConfig::send_rate) would have it wait. All else that is due goes with it.
    pub fn urgent(mut self) -> Self {
        self.urgent = true;
        self
    }

    /// Which end may send the RPC. There is no default: a protocol does not build without it.
    pub fn direction(mut self, direction: Direction) -> Self {
        self.direction = Some(direction);
        self
    }

    /// The most bytes in one encoded RPC, up to [`MAX_VALUE`](crate::limits::MAX_VALUE).
    pub fn max_size(mut self, bytes: usize) -> Self {
        self.max_size = bytes;
        self
    }

    /// Also gives each multicast and broadcast to the server's own game, as an event without a
    /// client, so that one handler serves a listen server and its clients.
    pub fn echo(mut self) -> Self {
        self.echo = true;
        self
    }
}

impl Default for RpcConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// A queue of RPCs. Reliable RPCs keep their order within a stream, and no stream waits for
/// another, so a download on one never holds up a shot on the next.
#[derive(Clone, Debug)]
#[must_use]
pub struct StreamConfig {
    pub(crate) name: String,
    pub(crate) share: u32,
    pub(crate) queue_limit: usize,
    pub(crate) rate_limit: u32,
}

impl StreamConfig {
    /// A stream with a share of 1, a queue of 1 MiB, and up to 256 RPCs a second from a client.
    /// The stream `"default"` exists with these settings, unless one of that name is added.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), share: 1, queue_limit: 1024 * 1024, rate_limit: 256 }
    }

    /// The stream's weight, from 1, when the budget is short. Actors' state has 2, and their large
    /// values have 1. What one does not use goes to the others.
    pub fn share(mut self, weight: u32) -> Self {
        self.share = weight;
        self
    }

    /// The most bytes that may wait for one connection. An empty queue takes any one RPC.
    pub fn queue_limit(mut self, bytes: usize) -> Self {
        self.queue_limit = bytes;
        self
    }

    /// The most RPCs a second from one client, which may make a second's worth at once.
    pub fn rate_limit(mut self, per_second: u32) -> Self {
        self.rate_limit = per_second;
        self
    }
}

/// The index of a type of RPC among the protocol's, which are sorted by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RpcIndex(pub usize);

/// A type of RPC, as the protocol lists it.
#[derive(Clone, Debug)]
pub(crate) struct RpcType {
    pub name: String,
    /// The name that the game has for it, if `name` is another version's.
    pub own_name: Option<String>,
    pub config: RpcConfig,
    /// The index of the RPC's stream. It is set when the protocol is built.
    pub stream: usize,
    /// Nothing if the game lacks the type.
    pub rust_type: Option<TypeId>,
    pub layout: Layout,
    /// The layout as a capture has it.
    pub format: String,
    /// If the layout is another version's: from that to the Rust type's, and back.
    pub read: Option<Mapping>,
    pub write: Option<Mapping>,
    /// Fails for bytes that are no value of the type.
    pub check: fn(&Self, &[u8]) -> Result<(), DecodeError>,
    /// Fails for a value with a NaN or an infinity that its field does not allow.
    pub check_finite: fn(&[u8]) -> Result<(), EncodeError>,
}

impl RpcType {
    /// Whether RPCs of this type may be sent in `direction`.
    pub fn allows(&self, direction: Direction) -> bool {
        self.config.direction.is_some_and(|own| own == Direction::Both || own == direction)
    }

    pub fn names(&self) -> Names {
        Names { name: self.name.clone(), aliases: self.config.aliases.clone() }
    }

    /// Decodes an RPC's value. `T` must be its Rust type.
    pub fn decode<T: Wire>(&self, bytes: &[u8]) -> Result<T, DecodeError> {
        let read = self.read.as_ref().filter(|_| CAN_ADOPT);
        read.map_or_else(|| tickwire_codec::decode(bytes), |read| read.decode(bytes))
    }

    /// A type that is known from a description or a capture alone.
    pub fn described(name: String, config: RpcConfig, layout: Layout) -> Self {
        Self {
            name,
            own_name: None,
            config,
            stream: 0,
            rust_type: None,
            format: layout.to_string(),
            layout,
            read: None,
            write: None,
            check: |_, _| Ok(()),
            check_finite: |_| Ok(()),
        }
    }

    pub(super) fn of<T: Wire + 'static>(mut config: RpcConfig) -> Self {
        let name = config.name.as_deref().or(<T as Wire>::WIRE_NAME).map(String::from);
        let name = name.unwrap_or_else(|| without_modules(type_name::<T>()));
        config.aliases.extend(<T as Wire>::WIRE_ALIASES.iter().map(|&alias| alias.into()));
        config.optional |= <T as Wire>::IS_OPTIONAL;
        Self {
            rust_type: Some(TypeId::of::<T>()),
            format: Layout::schema_text::<T, _>("", &Lossless),
            check: |kind, bytes| kind.decode::<T>(bytes).map(drop),
            check_finite: |bytes| {
                let Ok(value) = tickwire_codec::decode::<T>(bytes) else { return Ok(()) };
                value.write_wire(&Lossless, &mut BitWriter::new(&mut []).finite_only())
            },
            ..Self::described(name, config, Layout::of::<T>())
        }
    }
}

/// Removes the module paths from a type's name, so that `a::B<c::D>` becomes `B<D>`.
fn without_modules(path: &str) -> String {
    let mut segments: Vec<_> = path.split("::").collect();
    let last = segments.pop().unwrap_or_default();
    let is_name = |letter: char| letter.is_alphanumeric() || "_{}".contains(letter);
    segments.into_iter().map(|segment| segment.trim_end_matches(is_name)).chain([last]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_default_name_does_not_depend_on_modules() {
        assert_eq!(
            super::without_modules("game::main::{{closure}}::Use<(game::Door, u8)>"),
            "Use<(Door, u8)>"
        );
    }
}
