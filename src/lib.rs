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
#[cfg(feature = "token")]
pub use tickwire_token as token;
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
        Protocol, Replicate, RpcConfig, Server, ServerConfig, ServerEvent, Tick, Time, Transport,
        Viewer,
    };
    pub use crate::{NetId, Wire};
}

/// Makes doctests of the samples in the manual's pages. `.ci/manual` checks that none is left out.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:literal,)*) => {
            $(
                #[doc = include_str!(concat!("../docs/", $page))]
                const _: () = ();
            )*
        };
    }

    #[cfg(all(feature = "parry", feature = "transport"))]
    pages! {
        "tutorial.md",
    }

    #[cfg(feature = "replication")]
    pages! {
        "replication/types.md",
        "replication/loop.md",
        "replication/joining.md",
        "replication/reading.md",
        "replication/events.md",
        "replication/ownership.md",
        "replication/rpcs.md",
        "replication/relevancy.md",
        "replication/audiences.md",
        "replication/hiding.md",
        "replication/subobjects.md",
        "replication/references.md",
        "replication/budget.md",
        "replication/testing.md",
        "replication/statistics.md",
        "replication/levels.md",
        "replication/dormancy.md",
        "replication/large-values.md",
        "replication/resumption.md",
        "replication/sections.md",
        "smoothing/drawing.md",
        "smoothing/transforms.md",
        "smoothing/tuning.md",
        "smoothing/rewind.md",
        "smoothing/authority.md",
        "updates/changing.md",
        "updates/checking.md",
        "updates/saves.md",
        "fewer-bytes.md",
        "codec.md",
    }

    #[cfg(feature = "transport")]
    pages! {
        "transport/connecting.md",
        "transport/certificates.md",
        "transport/browsers.md",
        "transport/disconnects.md",
        "transport/testing.md",
        "transport/congestion.md",
        "transport/listen-server.md",
        "transport/custom.md",
    }

    #[cfg(feature = "token")]
    pages! {
        "transport/tokens.md",
    }

    #[cfg(feature = "movement")]
    pages! {
        "movement/prediction.md",
        "movement/other-players.md",
        "movement/corrections.md",
        "movement/events.md",
        "movement/control.md",
        "movement/physics.md",
        "movement/sending.md",
        "movement/spawns.md",
        "rollback/predicting.md",
        "rollback/seats.md",
        "rollback/events.md",
        "rollback/tuning.md",
    }

    #[cfg(feature = "parry")]
    pages! {
        "character/walking.md",
        "character/settings.md",
        "character/world.md",
        "character/platforms.md",
        "character/abilities.md",
        "character/root-motion.md",
    }

    #[cfg(feature = "capture")]
    pages! {
        "captures/recording.md",
        "captures/playing.md",
        "captures/old-files.md",
    }
}
