//! A native client, whose car a bot drives.

use std::{error::Error, sync::mpsc::Receiver};

use soccer::{Bot, Player};
use soccer_web::{describe_client, protocol};
use tickwire::{
    prelude::*,
    transport::{CertificateHash, ClientLoop, ConnectConfig, Trust},
};

pub fn run(
    address: &str,
    hash: CertificateHash,
    typed: &Receiver<String>,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let (protocol, config) = (protocol()?, ConnectConfig::resolve(address, Trust::pinned(hash))?);
    let mut link = ClientLoop::new(&protocol, ClientConfig::new().login("Native"), config)?;
    link.frame_time = protocol.duration_of(1);
    let (mut player, mut bot) = (Player::new(&protocol)?, Bot::new(1));
    while let Some(now) = link.next_frame()? {
        player.update(now, &mut link.client, |car, pieces| bot.drive(car, pieces))?;
        for line in typed.try_iter() {
            match line.trim() {
                "world" => println!("{}", describe_client(&link.client)),
                "quit" => link.client.disconnect(),
                _ => println!("Type `world` or `quit`."),
            }
        }
    }
    Ok(())
}
