//! What Prometheus reads. Every label is a fixed word, so nothing that a player chooses is in it.

use std::{net::SocketAddr, thread};

use anyhow::{Result, anyhow};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tickwire::{Credentials, LoginCheck, token::TokenVerifier, transport::ServerLoop};
use tiny_http::{Header, Response};

const CONTENT_TYPE: &str =
    "Content-Type: application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Round trips are sampled once in this many ticks.
const SAMPLE_TICKS: u64 = 60;

pub struct Metrics {
    players: Gauge,
    ticks: Counter,
    sent_bytes: Counter,
    received_bytes: Counter,
    round_trips: Histogram,
    refusals: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    /// Starts a thread that answers `GET /metrics`.
    pub fn serve(address: SocketAddr) -> Result<Self> {
        let (players, ticks, sent_bytes, received_bytes, refusals) = Default::default();
        let round_trips = Histogram::new(exponential_buckets(0.01, 2.0, 8));
        let metrics = Self { players, ticks, sent_bytes, received_bytes, round_trips, refusals };

        let mut registry = Registry::with_prefix("tickwire");
        registry.register("players", "The connected players", metrics.players.clone());
        registry.register("ticks", "The ticks that have run", metrics.ticks.clone());
        registry.register(
            "sent_bytes",
            "The bytes sent, with all headers",
            metrics.sent_bytes.clone(),
        );
        registry.register(
            "received_bytes",
            "The bytes received, with all headers",
            metrics.received_bytes.clone(),
        );
        registry.register(
            "round_trip_seconds",
            "Each player's round trip, once a second",
            metrics.round_trips.clone(),
        );
        registry.register(
            "refused_tokens",
            "The join tokens that were refused",
            metrics.refusals.clone(),
        );

        let server = tiny_http::Server::http(address)
            .map_err(|error| anyhow!("cannot serve the metrics on {address}: {error}"))?;
        println!("the metrics are at http://{}/metrics", server.server_addr());
        let content_type: Header =
            CONTENT_TYPE.parse().map_err(|()| anyhow!("a header is wrong"))?;
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let mut text = String::new();
                let is_found = request.url() == "/metrics" && encode(&mut text, &registry).is_ok();
                let response = Response::from_string(text).with_header(content_type.clone());
                _ = request.respond(response.with_status_code(if is_found { 200 } else { 404 }));
            }
        });
        Ok(metrics)
    }

    /// The verifier's check, with its refusals counted by their reasons.
    pub fn counting_refusals(&self, verifier: TokenVerifier) -> impl LoginCheck {
        let refusals = self.refusals.clone();
        move |login: &[u8]| {
            verifier.redeem(login).map(Credentials::from).map_err(|error| {
                refusals.get_or_create(&[("reason", error.kind())]).inc();
                error.to_string()
            })
        }
    }

    pub fn record_tick(&self, host: &ServerLoop) {
        let (server, total) = (&host.server, host.transport.total_stats());
        self.players.set(server.clients().count() as i64);
        self.sent_bytes.inc_by(total.sent.wire_bytes.saturating_sub(self.sent_bytes.get()));
        self.received_bytes
            .inc_by(total.received.wire_bytes.saturating_sub(self.received_bytes.get()));
        if self.ticks.inc().is_multiple_of(SAMPLE_TICKS) {
            let round_trips =
                server.clients().filter_map(|client| server.traffic(client).ok()?.round_trip);
            round_trips.for_each(|time| self.round_trips.observe(time.as_secs_f64()));
        }
    }
}
