//! A connection gets the same bytes among others, and on any number of threads, as it would alone.

use tickwire_replication::{harness::Harness, *};

use crate::game::*;

const CLIENTS: usize = 12;

/// By tick, once every handshake is over: those name the client, whose id depends on the others.
type Packets = Vec<Vec<Vec<u8>>>;

/// Plays one game to some of the clients. They join at different times, over three round trips and
/// with both kinds of baseline, and every other one loses a packet now and then.
fn play(clients: &[usize]) -> Vec<Packets> {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let mut fleet = Fleet::launch(harness.server_mut(), 60);
    let (mut peers, mut packets) = (Vec::new(), vec![Packets::new(); clients.len()]);
    let link = |client: usize| clean_link().round_trip(ms(50 + 50 * (client as u64 % 3)));
    for tick in 0..400 {
        for &client in clients.iter().filter(|&&client| tick == 3 * client) {
            let config = ConnectionConfig::new().packet_size(150);
            let baselines = [Baselines::Acknowledged, Baselines::Optimistic][client / 8];
            let end = Client::new(harness.now(), &protocol(), ClientConfig::new()).unwrap();
            peers.push(harness.connect(end, config.baselines(baselines), link(client)).unwrap());
        }
        for (&client, &peer) in clients.iter().zip(&peers) {
            let is_lost = client % 2 == 1 && tick > 80 && tick % 170 == 7 * client;
            let down = link(client).loss(if is_lost { 1.0 } else { 0.0 });
            harness.set_conditions(peer, down, link(client));
        }
        for event in server_events(harness.server_mut()) {
            if let ServerEvent::JoinRequested { client, .. } = event {
                harness.server_mut().accept(client).unwrap();
            }
        }
        if tick % 25 == 0 {
            harness.server_mut().despawn(fleet.ships.remove(0)).unwrap();
            fleet.ships.push(harness.server_mut().spawn(Ship::default()).unwrap());
        }
        fleet.run(&mut harness, 1);
        for (&peer, packets) in peers.iter().zip(&mut packets).filter(|_| tick > 60) {
            packets.push(harness.sent_to(peer).map(Vec::from).collect());
        }
    }
    peers.into_iter().for_each(|peer| fleet.assert_converges(&mut harness, peer));
    packets
}

fn play_all_on(threads: usize) -> Vec<Packets> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| play(&Vec::from_iter(0..CLIENTS)))
}

#[test]
fn a_client_among_others_gets_the_packets_that_it_would_get_alone() {
    for (client, packets) in play_all_on(1).into_iter().enumerate() {
        assert!(packets.iter().all(|tick| tick.len() > 1));
        assert!(play(&[client]) == [packets], "client {client}");
    }
}

#[test]
fn any_number_of_threads_sends_the_same_packets() {
    let alone = play_all_on(1);
    assert!([2, 3].into_iter().all(|threads| play_all_on(threads) == alone));
}
