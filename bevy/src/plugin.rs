//! [`TickwirePlugin`]: the resources and the systems that every app has.

use bevy::{prelude::*, state::app::StatesPlugin};

use crate::{
    client::{
        self,
        connect::disconnect,
        end::{ClientState, is_client},
    },
    messages::{receiving, sending},
    replicate::AppReplicationExt,
    server::{
        self,
        client_settings::{ClientSettings, ConnectedClient},
        end::{ServerState, is_server},
        entity_settings::EntitySettings,
        pending::{watch_clients, watch_entities},
        serve::stop_serving,
    },
    shared::{
        actors::Actors,
        closing::{Closing, finish_closing},
        deferred::{Deferred, run_deferred},
        error::{NetworkError, checked},
        kind::Kinds,
        markers::{HasActor, Replicated, Simulated},
        registry::Registry,
        scene::SceneEntity,
        time::{ReceiveStep, SendStep, TickwireSystems},
        transform::{TransformPrecision, UnitsPerMetre},
    },
    tools::captures::{StopRecording, write_recording},
};

/// Adds networking to an app, which can then [`Serve`](crate::Serve) or [`Connect`](crate::Connect). Add it after
/// `DefaultPlugins` or `MinimalPlugins`. It adds Bevy's `StatesPlugin` if the app lacks that.
///
/// The server ticks at the rate of `Time<Fixed>`, which must be the same on both ends.
#[derive(Clone, Debug)]
pub struct TickwirePlugin {
    /// How many of the game's units of length make a metre: 1 by default. A 2D game in pixels might say 100. It scales
    /// the default distances and precision.
    pub units_per_metre: f64,
    /// How finely each replicated entity's `Transform` is sent, or `None` to leave it out.
    pub transform: Option<TransformPrecision>,
}

impl Default for TickwirePlugin {
    fn default() -> Self {
        Self { units_per_metre: 1.0, transform: Some(TransformPrecision::default()) }
    }
}

impl Plugin for TickwirePlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.init_resource::<Registry>()
            .init_resource::<Kinds>()
            .init_resource::<Actors>()
            .init_resource::<receiving::Decoders>()
            .init_resource::<receiving::Inbox>()
            .init_resource::<sending::ServerOutbox>()
            .init_resource::<sending::ClientOutbox>()
            .init_resource::<Deferred>()
            .init_non_send::<Closing>()
            .insert_resource(UnitsPerMetre(self.units_per_metre))
            .init_state::<ServerState>()
            .init_state::<ClientState>()
            .add_message::<NetworkError>()
            .register_type::<Replicated>()
            .register_type::<Simulated>()
            .register_type::<SceneEntity>();
        watch_entities::<(EntitySettings, Replicated, HasActor)>(app);
        watch_clients::<(ClientSettings, ConnectedClient)>(app);
        add_systems(app);
        if let Some(precision) = self.transform {
            let rule = precision.rule(self.units_per_metre);
            app.replicate_with(
                rule.unwrap_or_else(|error| {
                    panic!("the precision of `Transform` is wrong: {error}")
                }),
            );
        }
    }
}

fn add_systems(app: &mut App) {
    use {ReceiveStep as Receive, SendStep as Send};
    let receiving =
        (Receive::Packets, Receive::DecodeMessages, Receive::Entities, Receive::DeliverMessages);
    let sending =
        || (Send::Entities, Send::Components, Send::CollectMessages, Send::Messages, Send::Packets);
    app.configure_sets(PreUpdate, receiving.chain().in_set(TickwireSystems::Receive))
        .configure_sets(
            RunFixedMainLoop,
            TickwireSystems::Simulate.before(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        )
        .configure_sets(
            FixedLast,
            (TickwireSystems::Simulate.run_if(is_server), TickwireSystems::Send).chain(),
        )
        .configure_sets(FixedLast, Send::Components.run_if(is_server))
        .configure_sets(FixedLast, sending().chain().in_set(TickwireSystems::Send))
        .configure_sets(PostUpdate, sending().chain().in_set(TickwireSystems::Send));

    let packets = (
        run_deferred,
        finish_closing,
        server::systems::receive.run_if(is_server),
        client::systems::receive.run_if(is_client),
    );
    app.add_systems(
        PreUpdate,
        (
            packets.chain().in_set(Receive::Packets),
            receiving::decode_from_server.in_set(Receive::DecodeMessages),
            client::systems::apply_events.run_if(is_client).in_set(Receive::Entities),
            (receiving::deliver_from_clients, receiving::deliver_from_server)
                .chain()
                .in_set(Receive::DeliverMessages),
        ),
    )
    .add_systems(
        FixedLast,
        (
            server::systems::mirror_entities.run_if(is_server).in_set(Send::Entities),
            sending::send_to_clients.in_set(Send::Messages),
            server::systems::send.run_if(is_server).in_set(Send::Packets),
        ),
    )
    .add_systems(
        PostUpdate,
        (
            sending::send_to_server.in_set(Send::Messages),
            client::systems::send.run_if(is_client).in_set(Send::Packets),
        ),
    )
    .add_systems(Last, write_recording)
    .add_systems(Last, say_goodbye.run_if(on_message::<AppExit>));
}

/// Tells the other ends that the app is exiting, so that they need not wait for a time-out.
fn say_goodbye(world: &mut World) {
    let finished = StopRecording.apply(world);
    checked(world, finished);
    stop_serving(world);
    disconnect(world);
    finish_closing(world);
}
