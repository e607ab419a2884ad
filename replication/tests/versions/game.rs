//! Two versions of a game, and ways to have them meet.

use std::time::Duration;

use tickwire_replication::{harness::*, *};

pub mod old {
    use super::*;

    #[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
    pub enum Gait {
        #[default]
        Idle,
        Walk {
            #[wire(step = 0.5)]
            speed: f32,
        },
    }

    #[derive(Wire, Clone, Debug, Default, PartialEq)]
    pub struct Item {
        #[wire(range = 0..=9)]
        pub count: u8,
    }

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    pub struct Boat {
        #[wire(position, step = 0.25)]
        pub position: [f32; 2],
        #[wire(range = 0..=100)]
        pub hp: u8,
        #[wire(default = 7)]
        pub fuel: u8,
        #[wire(max_len = 4, clamp)]
        pub name: String,
        pub gait: Gait,
        #[wire(max_len = 2)]
        pub cargo: Vec<Item>,
        #[wire(on_request)]
        pub log: u32,
    }

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    pub struct Door {
        pub open: bool,
    }

    #[derive(Wire, Debug, PartialEq)]
    pub struct Say {
        #[wire(max_len = 4)]
        pub text: String,
        #[wire(range = 0..=3)]
        pub volume: u8,
    }

    pub fn builder() -> ProtocolBuilder {
        Protocol::builder().subobject::<Boat, Door>().rpc::<Say>(Direction::Both)
    }

    pub fn protocol() -> Protocol {
        builder().build().unwrap()
    }
}

pub mod new {
    use super::*;

    #[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
    pub enum Gait {
        #[wire(fallback = Walk)]
        Sprint {
            boost: u8,
            #[wire(step = 0.125)]
            speed: f32,
        },
        Walk {
            #[wire(step = 0.125)]
            speed: f32,
            #[wire(default = true)]
            is_loud: bool,
        },
        #[default]
        #[wire(alias = "Idle")]
        Rest,
    }

    #[derive(Wire, Clone, Debug, Default, PartialEq)]
    pub struct Item {
        #[wire(default)]
        pub maker: Option<NetId>,
        pub count: u8,
    }

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    #[wire(alias = "Boat")]
    pub struct Ship {
        #[wire(default = 50)]
        pub shield: u16,
        #[wire(alias = "hp", range = 0..=200)]
        pub health: u16,
        #[wire(position, step = 0.125, rate = velocity)]
        pub position: [f64; 2],
        #[wire(default, step = 0.125)]
        pub velocity: [f32; 2],
        #[wire(max_len = 16, clamp)]
        pub name: String,
        pub gait: Gait,
        pub cargo: Vec<Item>,
        #[wire(on_request)]
        pub log: u32,
        #[wire(default, to = owner)]
        pub secret: u8,
    }

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    pub struct Door {
        #[wire(default = "oak".into())]
        pub wood: String,
        pub open: bool,
    }

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    #[wire(optional)]
    pub struct Drone {
        pub charge: u8,
    }

    #[derive(Wire, Debug, PartialEq)]
    #[wire(alias = "Say")]
    pub struct Chat {
        #[wire(default = 2)]
        pub channel: u8,
        #[wire(range = 0..=10)]
        pub volume: u8,
        #[wire(max_len = 16, clamp)]
        pub text: String,
    }

    #[derive(Wire, Debug, PartialEq)]
    #[wire(optional)]
    pub struct Emote(pub u8);

    pub fn builder() -> ProtocolBuilder {
        let emotes = RpcConfig::new().direction(Direction::Both).stream("emotes");
        let types = Protocol::builder().subobject::<Ship, Door>().subobject::<Drone, Door>();
        types
            .rpc::<Chat>(Direction::Both)
            .stream(StreamConfig::new("emotes"))
            .rpc_with::<Emote>(emotes)
    }

    pub fn protocol() -> Protocol {
        builder().build().unwrap()
    }
}

pub fn bad_link() -> Conditions {
    let [round_trip, jitter] = [90, 30].map(Duration::from_millis);
    let link = Conditions::new().round_trip(round_trip).jitter(jitter).loss(0.15);
    link.duplication(0.05).reordering(0.05, round_trip)
}

pub fn join(harness: &mut Harness, protocol: &Protocol, link: Conditions) -> (Peer, ClientId) {
    let client = Client::new(harness.now(), protocol, ClientConfig::new()).unwrap();
    let peer = harness.join_client(client, ConnectionConfig::new(), link).unwrap();
    (peer, harness.client_id(peer).unwrap())
}

pub fn meet(server: &Protocol, client: &Protocol) -> (Harness, Peer, ClientId) {
    let mut harness = Harness::new(Server::new(server), 1);
    let (peer, id) = join(&mut harness, client, bad_link());
    (harness, peer, id)
}

/// What the server finds against a client, which must then be accepted or be told of that.
pub fn handshake(server: &Protocol, client: &Protocol) -> Option<SchemaMismatch> {
    let mut harness = Harness::new(Server::new(server), 1);
    let client = Client::new(harness.now(), client, ClientConfig::new()).unwrap();
    let peer = harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
    harness.run(60);
    let [ServerEvent::JoinRequested { client, mismatch, .. }] = &server_events(&mut harness)[..]
    else {
        panic!("the client never asked");
    };
    assert_eq!(harness.server_mut().accept(*client), Ok(mismatch.is_none()));
    harness.run(60);
    match (&events(&mut harness, peer)[..], mismatch) {
        ([ClientEvent::Connected { .. }], None) => {}
        ([.., ClientEvent::Disconnected { reason, .. }], Some(mismatch)) => {
            assert_eq!(*reason, DisconnectReason::SchemaMismatch(mismatch.to_string()));
        }
        other => panic!("{other:?}"),
    }
    mismatch.clone()
}

pub fn events(harness: &mut Harness, peer: Peer) -> Vec<ClientEvent> {
    std::iter::from_fn(|| harness.client_mut(peer).poll_event()).collect()
}

pub fn server_events(harness: &mut Harness) -> Vec<ServerEvent> {
    std::iter::from_fn(|| harness.server_mut().poll_event()).collect()
}
