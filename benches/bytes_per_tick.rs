//! Prints the payload bytes per tick of each scene, checking every state against the source.

mod scenes;

use std::{collections::HashMap, time::Duration};

use scenes::{Play, SCENES, Scene};
use tickwire::{
    harness::{Conditions, Harness},
    prelude::*,
};

const TICKS: u64 = 600;

fn main() {
    let clean = Conditions::new().round_trip(Duration::from_millis(100));
    let lossy = clean.clone().loss(0.05).jitter(Duration::from_millis(20));
    println!("Payload bytes per tick over {TICKS} ticks at 30 Hz, with a round trip of 100 ms.");
    println!("The lossy link has 5% loss and 20 ms of jitter.\n");
    println!("{:<14}{:>8}{:>8}{:>10}{:>10}", "scene", "actors", "moving", "clean", "lossy");
    for scene in &SCENES {
        let [clean, lossy] = [&clean, &lossy].map(|link| bytes_per_tick(scene, link.clone()));
        let Scene { name, actors, movers, .. } = scene;
        println!("{name:<14}{actors:>8}{movers:>8}{clean:>10.1}{lossy:>10.1}");
    }
}

/// The first sending of the world is not counted.
fn bytes_per_tick(scene: &Scene, link: Conditions) -> f64 {
    let mut harness = Harness::new(Server::new(&scenes::protocol()), 1);
    let client = ClientConfig::new().history(Duration::from_secs(2));
    let peer = harness.join_with(client, ConnectionConfig::new(), link).unwrap();
    let mut play = Play::start(scene, harness.server_mut());
    assert!(harness.settle(300), "the client never got the world");
    while harness.client_mut(peer).poll_event().is_some() {}

    let (mut bytes, mut checked, mut sources) = (0, 0, HashMap::new());
    for _ in 0..TICKS {
        play.step(harness.server_mut());
        let movers = play.source(harness.server()).into_iter().take(scene.movers);
        sources.insert(harness.server().next_tick(), movers.collect::<HashMap<_, _>>());
        harness.tick();
        bytes += harness.sent_to(peer).map(<[u8]>::len).sum::<usize>();
        while let Some(event) = harness.client_mut(peer).poll_event() {
            if let ClientEvent::Spawned { id, tick, .. } | ClientEvent::Changed { id, tick, .. } =
                event
            {
                let shown = harness.client(peer).estimate(id, tick).unwrap();
                scenes::check(&sources[&tick][&Actor::from(id)], &shown);
                checked += 1;
            }
        }
    }

    assert!(harness.settle(300), "the client never caught up");
    let client = harness.client(peer);
    assert!(checked > TICKS as usize * scene.movers / 2, "only {checked} states arrived");
    assert_eq!((client.ids().count(), client.traffic().restarts), (scene.actors, 0));
    for (actor, source) in play.source(harness.server()) {
        scenes::check(&source, &client.get(actor).unwrap());
    }
    bytes as f64 / TICKS as f64
}
