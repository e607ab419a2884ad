//! The short forms of each end's loop, which have clocks of their own.

use std::thread;

use tickwire_replication::*;
use tickwire_transport::*;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Greeting(u8);

fn protocol() -> Protocol {
    Protocol::builder().tick_rate(120).actor::<Greeting>().build().unwrap()
}

/// A server that greets each client, and shuts down when one leaves or after five seconds.
fn serve() -> (String, CertificateHash, thread::JoinHandle<bool>) {
    let mut host = ServerLoop::bind(&protocol(), "127.0.0.1:0").unwrap();
    let (address, hash) = (host.transport.local_address().to_string(), host.hash());
    let run = move || {
        let mut has_seen_leave = false;
        while let Some(now) = host.next_tick() {
            host.server
                .accept_all()
                .iter()
                .for_each(|_| _ = host.server.spawn(Greeting(7)).unwrap());
            has_seen_leave |= std::iter::from_fn(|| host.server.poll_event())
                .any(|it| matches!(it, ServerEvent::Disconnected { .. }));
            if has_seen_leave || now.since(Time::ZERO).as_secs() >= 5 {
                host.transport.shut_down();
            }
        }
        has_seen_leave
    };
    (address, hash, thread::spawn(run))
}

#[test]
fn a_client_with_the_wrong_hash_ends_with_an_error_and_one_with_the_right_one_plays_and_leaves() {
    let (address, hash, server) = serve();
    let other = Identity::generate().unwrap().hash();
    let mut game = ClientLoop::connect(&protocol(), &address, other).unwrap();
    let error = std::iter::repeat_with(|| game.next_frame()).find(|it| !matches!(it, Ok(Some(_))));
    assert!(error.unwrap().unwrap_err().to_string().contains("certificate"));

    let (mut game, mut seen) = (ClientLoop::connect(&protocol(), &address, hash).unwrap(), None);
    while let Some(now) = game.next_frame().unwrap() {
        let mut events = std::iter::from_fn(|| game.client.poll_due_event(now));
        let greeting = events.find_map(|event| match event {
            ClientEvent::Spawned { id, .. } => Some(id),
            _ => None,
        });
        if let Some(greeting) = greeting.filter(|_| seen.is_none()) {
            seen = game.client.get::<Greeting>(greeting).ok();
            game.client.disconnect();
        }
    }
    assert_eq!((seen, server.join().unwrap()), (Some(Greeting(7)), true));
}
