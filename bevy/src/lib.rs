#![doc = include_str!("../README.md")]

// The derive macros name this crate.
extern crate self as bevy_tickwire;

mod client;
mod integrations;
mod messages;
mod plugin;
mod prediction;
mod replicate;
mod server;
mod shared;
mod tools;

pub use prelude::*;
pub use tickwire;

pub use crate::{
    client::{end::ClientEnd, link::CaptureSource},
    messages::rule::Payload,
    server::end::ServerEnd,
    shared::{registry::protocol, rule::BySerde},
};

/// The names that a game needs.
pub mod prelude {
    pub use tickwire::{
        Audience, ClientConfig, DisconnectReason, Group, ServerConfig, Verdict,
        harness::Conditions, movement::EventStage,
    };
    pub use tickwire_derive::{BevyReplicate as Replicate, BevyWire as Wire};

    #[cfg(feature = "avian3d")]
    pub use crate::integrations::avian::TickwireAvianPlugin;
    #[cfg(feature = "leafwing")]
    pub use crate::integrations::leafwing::LeafwingPredictionPlugin;
    #[cfg(feature = "overlay")]
    pub use crate::tools::overlay::{TickwireOverlay, TickwireOverlayPlugin};
    pub use crate::{
        client::{
            connect::{Connect, Disconnect},
            end::{ClientState, Disconnected, is_client},
            link::LinkConditioner,
        },
        messages::{envelopes::*, register::AppMessageExt, rule::MessageRule},
        plugin::TickwirePlugin,
        prediction::{
            client::PredictionStats,
            commands::TickwireEntityCommands,
            events::{PredictedEvent, Reported, ShooterView},
            input::{BotInput, PlayerInput},
            register::{AppPredictionExt, PredictionSettings},
            rewind::Rewind,
            schedule::{BodyOrder, Simulation, SimulationTick},
        },
        replicate::AppReplicationExt,
        server::{
            client_settings::*,
            end::{ServerState, Serving, is_server},
            entity_settings::*,
            serve::{Serve, StopServing},
        },
        shared::{
            actors::Actors,
            error::NetworkError,
            markers::{Controlled, Interpolated, Owned, Predicted, Replicated, Simulated},
            rule::Rule,
            scene::SceneEntity,
            stored::{ClientAuthority, Proposal},
            time::TickwireSystems,
            transform::TransformPrecision,
        },
        tools::{
            captures::{Play, Record, StopRecording},
            diagnostics::{Bandwidth, GetsBandwidth, TickwireDiagnosticsPlugin},
            test_network::TestNetwork,
        },
    };
    #[cfg(feature = "character")]
    pub use {
        crate::integrations::character::*,
        tickwire::movement::{Character, CharacterEvent, CharacterInput, collision::Shape},
    };
}

/// Makes doctests of the samples in the manual's pages. `.ci/manual` checks that none is left out.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:literal,)*) => {
            $(
                #[doc = include_str!(concat!("../../docs/", $page))]
                const _: () = ();
            )*
        };
    }

    #[cfg(feature = "examples")]
    pages! {
        "bevy/tutorial.md",
    }

    #[cfg(feature = "headless-all")]
    pages! {
        "bevy/components.md",
        "bevy/entities.md",
        "bevy/messages.md",
        "bevy/connecting.md",
        "bevy/visibility.md",
        "bevy/prediction.md",
        "bevy/physics.md",
        "bevy/tools.md",
    }
}
