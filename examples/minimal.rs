//! A server and a client over loopback UDP. A real transport must authenticate packets.

use std::{collections::HashMap, error::Error, net::UdpSocket, thread, time::Instant};

use tickwire::prelude::*;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Ship {
    #[wire(position, step = 0.01)]
    position: [f32; 2],
    #[wire(range = 0..=100)]
    fuel: u8,
}

fn main() -> Result<(), Box<dyn Error>> {
    let protocol = Protocol::builder().tick_rate(30).actor::<Ship>().build()?;
    let (start, mut buffer) = (Instant::now(), [0; 1200]);

    let server_socket = UdpSocket::bind("127.0.0.1:0")?;
    server_socket.set_nonblocking(true)?;
    let mut server = Server::new(&protocol);
    let (mut connections, config) = (HashMap::new(), ConnectionConfig::new());
    let ship = server.spawn(Ship { fuel: 100, ..Ship::default() })?;

    let client_socket = UdpSocket::bind("127.0.0.1:0")?;
    client_socket.connect(server_socket.local_addr()?)?;
    client_socket.set_nonblocking(true)?;
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new())?;

    for tick in 0..45 {
        thread::sleep(protocol.duration_of(tick).saturating_sub(start.elapsed()));
        let now = Time::from(start.elapsed());

        // The server: packets in, events, the game, the tick, packets out.
        while let Ok((length, from)) = server_socket.recv_from(&mut buffer) {
            let connection = match connections.get(&from) {
                Some(&known) => known,
                None => *connections.entry(from).or_insert(server.open(now, config.clone())?),
            };
            // A refused packet changes nothing, and counts as lost.
            server.receive(now, connection, &buffer[..length]).ok();
        }
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client)?;
            }
        }
        if tick < 30 {
            let ship = server.get_mut(ship)?;
            ship.position[0] += 0.5;
            ship.fuel -= 1;
        }
        server.tick(now)?;
        connections.retain(|_, connection| server.is_open(*connection));
        for (address, &connection) in &connections {
            while let Some(packet) = server.poll_packet_for(connection) {
                server_socket.send_to(packet, address)?;
            }
        }

        // The client: packets in, the update, packets out, events.
        while let Ok(length) = client_socket.recv(&mut buffer) {
            client.receive(now, &buffer[..length]).ok();
        }
        client.update(now);
        while let Some(packet) = client.poll_packet() {
            client_socket.send(packet)?;
        }
        while let Some(event) = client.poll_event() {
            println!("{event:?}");
        }
    }

    let seen = client.actors::<Ship>().next().ok_or("no ship arrived")?;
    assert_eq!(client.get(seen)?, Ship { position: [15.0, 0.0], fuel: 70 });
    let sent = server.traffic(client.id().ok_or("not connected")?)?;
    println!("in sync after {} bytes in {} packets", sent.bytes, sent.packets);
    Ok(())
}
