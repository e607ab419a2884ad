#![cfg_attr(feature = "replication", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "replication"),
    doc = "The bit-packed codec of tickwire, without replication."
)]

pub use shadowed::*;
#[doc(hidden)]
pub use tickwire_codec::__derive;
pub use tickwire_codec::{self as codec, NetId};
#[cfg(feature = "replication")]
pub use tickwire_derive::TickwireReplicate as Replicate;
pub use tickwire_derive::TickwireWire as Wire;
#[cfg(feature = "movement")]
pub use tickwire_movement as movement;
#[cfg(feature = "transport")]
pub use tickwire_transport as transport;

/// Under a glob, so that this crate's own derives can take the names of the other crates'.
mod shadowed {
    #[cfg(not(feature = "replication"))]
    pub use tickwire_codec::Wire;
    #[cfg(feature = "replication")]
    pub use tickwire_replication::*;
}

/// The names that nearly every game needs.
pub mod prelude {
    #[cfg(feature = "replication")]
    pub use crate::{
        Actor, ActorConfig, Client, ClientConfig, ClientEvent, ClientId, ConnectionConfig,
        Protocol, Replicate, RpcConfig, Server, ServerConfig, ServerEvent, Tick, Time, Viewer,
    };
    pub use crate::{NetId, Wire};
}

/// Makes doctests of the manual's examples.
#[cfg(all(doctest, feature = "replication"))]
#[doc = include_str!("../docs/replication.md")]
struct Manual;

#[cfg(all(doctest, feature = "movement"))]
#[doc = include_str!("../docs/movement.md")]
struct MovementManual;

#[cfg(all(doctest, feature = "replication"))]
#[doc = include_str!("../docs/smoothing.md")]
struct SmoothingManual;

#[cfg(all(doctest, feature = "transport"))]
#[doc = include_str!("../docs/transport.md")]
struct TransportManual;

#[cfg(all(doctest, feature = "capture"))]
#[doc = include_str!("../docs/captures.md")]
struct CaptureManual;

#[cfg(all(doctest, feature = "parry", feature = "transport"))]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(all(doctest, feature = "replication"))]
#[doc = include_str!("../docs/fewer-bytes.md")]
struct FewerBytes;
