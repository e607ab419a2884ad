//! A game goes from version 1 to version 2, and nobody is locked out on the way.
//!
//! Each version would be a build of its own. Here they are two modules, and the harness is the network.

use std::{error::Error, io::Cursor};

use tickwire::{
    Description, Direction,
    capture::{Playback, PlaybackConfig, RecorderConfig},
    harness::{Conditions, Harness, Peer},
    prelude::*,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// What has shipped. It was written with no thought of later versions.
mod v1 {
    use super::*;

    #[derive(Wire, Clone, Debug, PartialEq)]
    pub enum Gait {
        Stand,
        Run,
    }

    #[derive(Replicate, Clone, Debug)]
    pub struct Player {
        #[wire(position, step = 0.1)]
        pub position: [f32; 2],
        #[wire(range = 0..=100)]
        pub hp: u8,
        pub gait: Gait,
    }

    #[derive(Wire)]
    pub struct Chat {
        pub text: String,
    }

    pub fn protocol() -> Outcome<Protocol> {
        Ok(Protocol::builder().actor::<Player>().rpc::<Chat>(Direction::ToServer).build()?)
    }
}

/// The update, which declares each way in which it differs.
mod v2 {
    use super::*;

    #[derive(Wire, Clone, Debug)]
    pub enum Gait {
        Stand,
        Run,
        #[wire(fallback = Run)]
        Slide,
    }

    #[derive(Replicate, Clone, Debug)]
    pub struct Player {
        #[wire(position, step = 0.01)]
        pub position: [f32; 2],
        #[wire(alias = "hp", range = 0..=150)]
        pub health: u8,
        #[wire(default = 25)]
        pub shield: u8,
        pub gait: Gait,
    }

    #[derive(Replicate, Clone)]
    #[wire(optional)]
    pub struct Pet;

    #[derive(Wire, Debug)]
    pub struct Chat {
        pub text: String,
        #[wire(default)]
        pub is_for_team: bool,
    }

    pub fn protocol() -> Outcome<Protocol> {
        let types = Protocol::builder().actor::<Player>().actor::<Pet>();
        Ok(types.rpc::<Chat>(Direction::ToServer).build()?)
    }
}

fn join(harness: &mut Harness, protocol: &Protocol) -> Outcome<Peer> {
    let client = Client::new(harness.now(), protocol, ClientConfig::new())?;
    Ok(harness.join_client(client, ConnectionConfig::new(), Conditions::new().loss(0.1))?)
}

fn main() -> Outcome {
    let (old, new) = (v1::protocol()?, v2::protocol()?);

    let saved = old.description().to_string();
    println!("1. Version 1 ships, and its description is saved.\n\n{saved}");

    let diff = Description::diff(&saved.parse()?, new.description());
    println!("2. Version 2 is checked against that.\n\n{diff}");
    assert!(diff.is_compatible());

    println!("3. A tester joins a server of version 1 with a client of version 2.");
    let mut harness = Harness::new(Server::new(&old), 1);
    let recorder = harness.server_mut().record(Vec::new(), RecorderConfig::new())?;
    let tester = join(&mut harness, &new)?;
    let player = v1::Player { position: [1.5, 2.0], hp: 80, gait: v1::Gait::Stand };
    let first = harness.server_mut().spawn(player)?.id();
    assert!(harness.settle(100));
    let seen: v2::Player = harness.client(tester).get(first)?;
    println!("   It reads {seen:?}");
    assert_eq!((seen.health, seen.shield), (80, 25));
    let replay = recorder.finish()?;

    println!("4. The servers are updated, and some players have not updated yet.");
    let mut harness = Harness::new(Server::new(&new), 2);
    let (late, early) = (join(&mut harness, &old)?, join(&mut harness, &new)?);
    let player =
        v2::Player { position: [0.25, 0.0], health: 150, shield: 90, gait: v2::Gait::Slide };
    let player = harness.server_mut().spawn(player)?.id();
    let pet = harness.server_mut().spawn(v2::Pet)?;
    harness.client_mut(late).send(&v1::Chat { text: "hello".into() })?;
    harness.run(60);
    let seen: v1::Player = harness.client(late).get(player)?;
    println!("   An old client reads {seen:?}");
    assert_eq!((seen.position, seen.hp, seen.gait), ([0.25, 0.0], 150, v1::Gait::Run));
    assert!(harness.client(early).contains(pet) && !harness.client(late).contains(pet));
    while let Some(event) = harness.server_mut().poll_event() {
        if let ServerEvent::Rpc { client: Some(client), rpc, .. } = event {
            let chat: v2::Chat = rpc.read().ok_or("not a chat")?;
            let has_pets = harness.server().knows::<v2::Pet>(client)?;
            println!("   The server reads {chat:?} from {client}, which has pets: {has_pets}");
        }
    }

    println!("5. Version 2 plays a replay of version 1.");
    let mut playback = Playback::open(Cursor::new(replay), PlaybackConfig::new().protocol(&new))?;
    while playback.step()?.is_some() {}
    let seen: v2::Player = playback.client().get(first)?;
    println!("   It reads {seen:?}");
    assert_eq!((seen.health, seen.shield), (80, 25));
    Ok(())
}
