//! Bevy diagnostics, and the bytes by component.

use std::{collections::BTreeMap, time::Duration};

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    platform::collections::HashMap,
    prelude::*,
    time::common_conditions::on_real_timer,
};
use tickwire::{ClientId, Traffic, Wire};

use crate::{
    client::end::ClientEnd,
    messages::{
        envelopes::{FromServer, ToClients},
        register::AppMessageExt,
        rule::MessageRule,
    },
    prediction::client::PredictionStats,
    server::end::{ServerEnd, is_server},
};

const INTERVAL: Duration = Duration::from_secs(1);

/// The most lines of [`Bandwidth`] that a client is sent.
const MAX_SHARED_LINES: usize = 32;

/// Measures the connections once a second, as Bevy diagnostics and in the resource [`Bandwidth`].
///
/// A server's figures are sums or means over its clients. Bytes are tickwire's own, without the transport's headers.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickwireDiagnosticsPlugin;

impl TickwireDiagnosticsPlugin {
    /// The bytes a second that this app sends.
    pub const SENT: DiagnosticPath = DiagnosticPath::const_new("tickwire/sent");
    /// The round trip, in milliseconds.
    pub const ROUND_TRIP: DiagnosticPath = DiagnosticPath::const_new("tickwire/round_trip");
    /// The percentage of this app's packets that are lost.
    pub const LOSS: DiagnosticPath = DiagnosticPath::const_new("tickwire/loss");
    /// How many times a second a client replays.
    pub const REPLAYS: DiagnosticPath = DiagnosticPath::const_new("tickwire/replays");
    /// How many clients a server has.
    pub const CLIENTS: DiagnosticPath = DiagnosticPath::const_new("tickwire/clients");
}

/// Where the server's bytes have gone in the last second. A server has it for all its remote clients together. A client has
/// it for itself, if the server has given its entity [`GetsBandwidth`].
#[derive(Resource, Wire, Clone, Debug, Default, PartialEq)]
pub struct Bandwidth {
    /// The bytes a second of each component and message, and of all else, the largest first.
    pub by_type: Vec<(String, f32)>,
}

/// Has a [client](crate::ConnectedClient) sent its own [`Bandwidth`] once a second. That costs it a few hundred bytes.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct GetsBandwidth;

impl Plugin for TickwireDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        let units = [
            (Self::SENT, " B/s"),
            (Self::ROUND_TRIP, " ms"),
            (Self::LOSS, " %"),
            (Self::REPLAYS, " /s"),
            (Self::CLIENTS, ""),
        ];
        for (path, unit) in units {
            app.register_diagnostic(
                Diagnostic::new(path).with_suffix(unit).with_max_history_length(10),
            );
        }
        let on_client = measure_client.run_if(not(is_server));
        app.init_resource::<Bandwidth>()
            // Either end may lack this plugin.
            .add_server_message_with(
                MessageRule::<Bandwidth>::new()
                    .configure(|it| it.name("tickwire bandwidth").optional()),
            )
            .add_systems(
                Update,
                (measure_server.run_if(is_server), on_client).run_if(on_real_timer(INTERVAL)),
            )
            .add_observer(
                (|on: On<FromServer<Bandwidth>>, mut own: ResMut<Bandwidth>| own.clone_from(&on.0))
                    .run_if(not(is_server)),
            );
    }
}

fn measure_server(
    end: Res<ServerEnd>,
    subscribers: Query<(), With<GetsBandwidth>>,
    mut earlier: Local<HashMap<ClientId, Traffic>>,
    (mut diagnostics, mut bandwidth): (Diagnostics, ResMut<Bandwidth>),
    mut commands: Commands,
) {
    let is_remote = |&(client, _): &(ClientId, Entity)| {
        end.mirror.local_client.is_none_or(|(local, _)| local != client)
    };
    let (mut old, mut pairs) = (std::mem::take(&mut *earlier), Vec::new());
    for (client, entity) in end.clients.iter().filter(is_remote) {
        let Ok(traffic) = end.server.traffic(client) else { continue };
        let pair = [old.remove(&client).unwrap_or_default(), traffic.clone()];
        if subscribers.contains(entity) {
            let mut own = Bandwidth::between(std::slice::from_ref(&pair));
            own.by_type.truncate(MAX_SHARED_LINES);
            commands.trigger(ToClients::one(entity, own));
        }
        earlier.insert(client, traffic);
        pairs.push(pair);
    }
    *bandwidth = Bandwidth::between(&pairs);
    measure_links(&pairs, &mut diagnostics);
    diagnostics
        .add_measurement(&TickwireDiagnosticsPlugin::CLIENTS, || end.clients.iter().count() as f64);
}

fn measure_client(
    end: Option<NonSend<ClientEnd>>,
    stats: Option<Res<PredictionStats>>,
    mut earlier: Local<(Traffic, u64)>,
    mut diagnostics: Diagnostics,
) {
    let present = (
        end.map(|end| end.client().traffic()).unwrap_or_default(),
        stats.map_or(0, |stats| stats.replays),
    );
    let (traffic, replays) = std::mem::replace(&mut *earlier, present.clone());
    measure_links(&[[traffic, present.0]], &mut diagnostics);
    diagnostics.add_measurement(&TickwireDiagnosticsPlugin::REPLAYS, || {
        present.1.saturating_sub(replays) as f64
    });
}

/// `pairs` has each connection's traffic a second ago, and now.
fn measure_links(pairs: &[[Traffic; 2]], diagnostics: &mut Diagnostics) {
    let growth = |count: fn(&Traffic) -> u64| {
        pairs.iter().map(|[old, new]| count(new).saturating_sub(count(old))).sum::<u64>() as f64
    };
    let (lost, received) = (growth(|it| it.packets_lost), growth(|it| it.packets_received));
    let round_trips: Vec<_> = pairs.iter().filter_map(|[_, new]| new.round_trip).collect();
    let round_trip = round_trips.iter().sum::<Duration>() / round_trips.len().max(1) as u32;
    diagnostics.add_measurement(&TickwireDiagnosticsPlugin::SENT, || growth(|it| it.bytes));
    diagnostics.add_measurement(&TickwireDiagnosticsPlugin::ROUND_TRIP, || {
        round_trip.as_secs_f64() * 1000.0
    });
    diagnostics.add_measurement(&TickwireDiagnosticsPlugin::LOSS, || {
        100.0 * lost / (lost + received).max(1.0)
    });
}

impl Bandwidth {
    fn between(pairs: &[[Traffic; 2]]) -> Self {
        let mut bytes = BTreeMap::<_, f64>::new();
        for (sign, traffic) in pairs.iter().flat_map(|[old, new]| [(-1.0, old), (1.0, new)]) {
            let components = traffic.fields.iter().map(|it| (it.type_name.as_str(), it.bits / 8.0));
            let messages = traffic.rpcs.iter().map(|it| (it.name.as_str(), it.bytes as f64));
            let others = [
                ("(prediction)", traffic.sections.iter().map(|it| it.bits).sum::<f64>() / 8.0),
                ("(addressing)", traffic.addressing_bits / 8.0),
            ];
            let named: Vec<_> = components.chain(messages).chain(others).collect();
            let rest = traffic.bytes as f64 - named.iter().map(|(_, bytes)| bytes).sum::<f64>();
            named
                .into_iter()
                .chain([("(headers and the rest)", rest)])
                .for_each(|(name, it)| *bytes.entry(name).or_default() += sign * it);
        }
        let mut by_type: Vec<_> = bytes
            .into_iter()
            .filter(|(_, bytes)| *bytes >= 0.5)
            .map(|(name, bytes)| (name.to_owned(), bytes as f32))
            .collect();
        by_type.sort_by(|one, other| other.1.total_cmp(&one.1));
        Self { by_type }
    }
}
