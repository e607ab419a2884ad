//! Serves the page, and flies a ship in a circle. With the PEM file of a chain and its key as the
//! argument, it shows browsers that in place of a self-signed certificate.

use std::{env, error::Error, fs};

use least::{Ship, protocol};
use site::Site;
use tickwire::prelude::*;
use tickwire::transport::{Browsers, Identity, ListenConfig, ServerLoop};

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let site = Site::serve(env!("CARGO_MANIFEST_DIR"), 0)?;
    let mut browsers = Browsers::new();
    if let Some(pem) = env::args_os().nth(1).map(fs::read_to_string).transpose()? {
        browsers = browsers.certificate(&Identity::from_pem(&pem, &pem)?);
    }
    let config = ListenConfig::new(&Identity::generate()?).browsers(browsers);
    let mut host = ServerLoop::new(Server::new(&protocol()), config)?;
    let ship = host.server.spawn(Ship::default())?;
    site.announce(&host.transport);
    println!("Open {}", site.url);

    while let Some(now) = host.next_tick() {
        site.announce(&host.transport);
        host.server.accept_all();
        while let Some(peer) = host.transport.poll_turned_away() {
            println!("{} was turned away: {}", peer.address, peer.reason);
        }
        let (y, x) = now.since(Time::ZERO).as_secs_f32().sin_cos();
        host.server.get_mut(ship)?.position = [10.0 * x, 10.0 * y, 0.0];
    }
    Ok(())
}
