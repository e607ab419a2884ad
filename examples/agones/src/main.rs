//! A server for one match, which Agones starts, hands out and stops. `docs/fleet.md` says how to run it.

mod metrics;
mod sdk;
mod sidecar;

use std::{
    fs,
    net::SocketAddr,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use agones_example::Game;
use anyhow::{Context, Result};
use clap::Parser;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::{
    movement::rollback::RollbackServer,
    prelude::*,
    token::{Claims, PublicKeys, TokenVerifier},
    transport::{Identity, ListenConfig, ServerLoop},
};

use crate::{metrics::Metrics, sdk::Sdk, sidecar::Sidecar};

/// Hosts one match. It needs Agones's SDK server beside it.
#[derive(Parser)]
struct Options {
    /// The backend's public keys. The file is read again every few seconds, for a rotation
    #[arg(long, value_name = "FILE", default_value = "token-public.pem")]
    keys: PathBuf,
    /// Where players connect
    #[arg(long, default_value = "127.0.0.1:7777")]
    address: SocketAddr,
    /// Where Prometheus reads /metrics
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9090")]
    metrics: SocketAddr,
    /// The SDK server's port on this machine
    #[arg(long, env = "AGONES_SDK_HTTP_PORT", default_value_t = 9358)]
    sdk_port: u16,
    /// The most players
    #[arg(long, default_value_t = 16)]
    players: u16,
    /// The match ends when it has been allocated, and empty for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    empty_for: u64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let is_terminated = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register(signal, Arc::clone(&is_terminated))?;
    }
    let (game, metrics) = (Game::new()?, Metrics::serve(options.metrics)?);
    let read_keys = {
        let path = options.keys.clone();
        move || {
            let keys = fs::read(&path)
                .map_err(anyhow::Error::from)
                .and_then(|text| Ok(PublicKeys::from_pem(text)?));
            keys.with_context(|| format!("cannot read the public keys from {}", path.display()))
        }
    };
    let keys = read_keys()?;

    // Agones gives each server a name of its own, so a token for one is no good for the next.
    let (sdk, name) = Sdk::connect(options.sdk_port)?;
    let verifier = TokenVerifier::new(&name, keys);
    let config = ServerConfig::new()
        .max_connections(options.players.into())
        .check_logins(metrics.counting_refusals(verifier.clone()));
    let listen = ListenConfig::new(&Identity::generate()?).address(options.address);
    let mut host = ServerLoop::new(Server::with_config(&game.protocol, config), listen)?;

    // An allocation gives the backend this annotation, which it passes on with each token.
    sdk.set_annotation("certificate-hash", &host.hash().to_string())?;
    sdk.set_players(0, options.players.into())?;
    sdk.ready()?;
    println!("{name:?} is ready on {}", host.transport.local_address());

    let rotate = move || read_keys().map(|keys| verifier.set_keys(keys));
    let sidecar = Sidecar::start(sdk, options.players.into(), rotate);
    let (mut in_use_at, patience) = (Instant::now(), Duration::from_secs(options.empty_for));
    let result = play(&game, &mut host, &metrics, |players| {
        sidecar.report_tick(players);
        if players > 0 || !sidecar.is_allocated() {
            in_use_at = Instant::now();
        }
        is_terminated.load(Relaxed) || in_use_at.elapsed() > patience
    });
    println!("the match is over");
    result.and(sidecar.shut_down())
}

/// Runs the match until it `is_over`, which is given the number of players in each tick. Then it tells the
/// players, and waits for that to arrive.
fn play(
    game: &Game,
    host: &mut ServerLoop,
    metrics: &Metrics,
    mut is_over: impl FnMut(usize) -> bool,
) -> Result<()> {
    let mut bodies = RollbackServer::new(&game.crowd, &game.protocol)?;
    while let Some(now) = host.next_tick() {
        for client in host.server.accept_all() {
            // Debug formatting keeps a name on one line, whatever is in it.
            let player = Claims::of(&host.server, client).map(|claims| &claims.player);
            println!("{client} has joined as {:?}", player.context("a client has no token")?);
            let body = bodies.spawn(&mut host.server, game.crowd.simulation().spawn([0.0; 3]))?;
            bodies.possess(&mut host.server, client, body)?;
        }
        while let Some(event) = host.server.poll_event() {
            if let ServerEvent::Disconnected { client, reason, .. } = event {
                println!("{client} has left: {:?}", reason.to_string());
            }
        }
        if let Err(error) = bodies.update(now, &mut host.server, &game.scene) {
            eprintln!("{error}");
        }
        metrics.record_tick(host);
        if is_over(host.server.clients().count()) {
            host.transport.shut_down();
        }
    }
    Ok(())
}
