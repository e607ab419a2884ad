//! The match's server, for browsers and native clients alike.

use std::{error::Error, sync::mpsc::Receiver, time::Duration};

use site::Site;
use soccer::Host;
use soccer_web::{describe, protocol};
use tickwire::{
    prelude::*,
    transport::{Browsers, Identity, ListenConfig, ServerLoop, ServerTransport},
};

use crate::drivers::Drivers;

/// How long a car is kept for a player that was cut off.
const GRACE: Duration = Duration::from_secs(20);

pub fn run(
    port: u16,
    cars: u8,
    typed: &Receiver<String>,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let site = Site::serve(env!("CARGO_MANIFEST_DIR"), port)?;
    let mut key = [0; 16];
    getrandom::fill(&mut key).map_err(|error| error.to_string())?;
    let server = Server::with_config(&protocol()?, ServerConfig::new().resumption(GRACE, key));
    let mut link = ServerLoop::new(
        server,
        ListenConfig::new(&Identity::generate()?).browsers(Browsers::new()),
    )?;
    let mut host = Host::new(&mut link.server, cars, 1)?;
    let (mut drivers, mut is_stopped) = (Drivers::default(), false);
    site.announce(&link.transport);
    println!(
        "A native client needs the arguments: join {} {}",
        link.transport.local_address(),
        link.hash()
    );
    println!("Open {} to play, in one tab for each player.", site.url);

    while let Some(now) = link.next_tick() {
        site.announce(&link.transport);
        while let Some(peer) = link.transport.poll_turned_away() {
            println!("{} was turned away: {}", peer.address, peer.reason);
        }
        let server = &mut link.server;
        while let Some(event) = server.poll_event() {
            drivers.on_event(&event, server, &host)?;
        }
        drivers.update(server, &mut host)?;
        if !is_stopped && let Err(error) = host.update(now, server) {
            eprintln!("{error}");
        }
        for line in typed.try_iter() {
            match line.trim() {
                "stop" => is_stopped = true,
                "world" => {
                    let pieces = host.bodies.bodies().flat_map(|piece| server.get(piece).copied());
                    println!("{}", describe(*server.get(host.score)?, pieces.collect()));
                }
                "bytes" => print_bytes(server, &link.transport),
                "quit" => link.transport.shut_down(),
                _ => println!("Type `stop`, `world`, `bytes` or `quit`."),
            }
        }
    }
    Ok(())
}

/// Prints each client's packets so far, their bytes, and the bytes that its transport has added.
fn print_bytes(server: &Server, transport: &ServerTransport) {
    for client in server.clients() {
        let Some(stats) = server.connection_of(client).and_then(|it| transport.stats(it)) else {
            continue;
        };
        let [down, up] = [stats.sent, stats.received].map(|flow| {
            let added = flow.udp_bytes + flow.tcp_bytes - flow.payload_bytes;
            format!("{} packets, {} + {added} bytes", flow.packets, flow.payload_bytes)
        });
        println!("{client} down: {down}; up: {up}");
    }
}
