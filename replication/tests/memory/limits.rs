//! Each limit takes the most that it states and refuses one more, within a bound on memory.

use std::{fmt::Display, time::Duration};

use allocation_counter::measure;
use tickwire_replication::{
    capture::{CaptureError, Playback, PlaybackConfig, RecorderConfig},
    codec::{BitReader, BitWriter, DecodeError, Lossless},
    harness::{Conditions, Harness},
    limits::*,
    *,
};

const MIB: usize = 1 << 20;

#[derive(Replicate, Clone, Default)]
struct Mote {}

#[derive(Replicate, Clone, Default)]
struct Sign {
    #[wire(max_len = 100_000_000)]
    text: String,
    #[wire(on_request)]
    back: u8,
}

#[derive(Wire)]
struct Ping;

struct Silence;

impl Section for Silence {
    fn is_due(&self, _: Time) -> bool {
        false
    }
    fn write(&mut self, _: Offer, _: &mut BitWriter<'_>) {}
    fn sent(&mut self, _: Time, _: PacketNumber) {}
    fn settle(&mut self, _: PacketNumber, _: bool) {}
    fn stage(&mut self, _: Tick, _: &mut BitReader<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
    fn commit(&mut self, _: Time) {}
}

fn protocol() -> Protocol {
    let calls = StreamConfig::new("default").rate_limit(u32::MAX).queue_limit(usize::MAX);
    Protocol::builder()
        .actor::<Mote>()
        .actor::<Sign>()
        .rpc::<Ping>(Direction::Both)
        .stream(calls)
        .build()
        .unwrap()
}

fn sign(length: usize) -> Sign {
    Sign { text: "x".repeat(length), back: 0 }
}

#[track_caller]
fn within(mebibytes: usize, work: impl FnOnce()) {
    let peak = measure(work).bytes_max as usize;
    assert!(peak <= mebibytes * MIB, "took {} MiB", peak / MIB);
}

#[track_caller]
fn assert_most<T, E: Display>(most: usize, build: impl Fn(usize) -> Result<T, E>) {
    let mut refusals = [None, None];
    within(16, || refusals = [most, most + 1].map(|n| build(n).err().map(|e| e.to_string())));
    let [None, Some(refusal)] = &refusals else { panic!("at and past {most}: {refusals:?}") };
    assert!(refusal.contains(&most.to_string()), "{refusal}");
}

fn schema_of(name: &str, fields: impl Iterator<Item = Field>) -> Result<Schema, SchemaError> {
    fields.fold(Schema::builder(name), SchemaBuilder::field).build()
}

fn bytes(count: usize) -> impl Iterator<Item = Field> {
    (0..count).map(|n| Field::of::<u8, _>(format!("f{n}"), &Lossless))
}

#[test]
fn a_type_has_limits() {
    assert_most(MAX_NAME, |length| Schema::builder("n".repeat(length)).build());
    assert_most(MAX_LANES, |count| schema_of("T", bytes(count)));
    assert_most(MAX_LANES, |count| {
        schema_of("T", bytes(count - 3).chain([Field::of::<[f32; 3], _>("v", &Lossless)]))
    });
    assert_most(MAX_PARTS, |count| {
        schema_of("T", (0..count).map(|n| Field::of::<String, _>(format!("f{n}"), &Lossless)))
    });
    assert_most(4, |links| {
        let float = |n| Field::of::<f32, _>(format!("f{n}"), &Lossless);
        let chain = (0..links).map(|n| float(n).rate(format!("f{}", n + 1)));
        schema_of("T", chain.chain([float(links)]))
    });
}

#[test]
fn a_protocol_has_limits() {
    fn with(
        count: usize,
        add: impl Fn(ProtocolBuilder, String) -> ProtocolBuilder,
    ) -> Result<Protocol, SchemaError> {
        (0..count).map(|n| format!("n{n}")).fold(Protocol::builder(), add).build()
    }
    let types = |count, fields| {
        with(count, |protocol, name| protocol.schema(&schema_of(&name, bytes(fields)).unwrap()))
    };
    assert_most(MAX_TYPES, |count| types(count, 0));
    assert_most(MAX_STREAMS, |count| {
        with(count - 1, |protocol, name| protocol.stream(StreamConfig::new(name)))
    });
    assert_most(MAX_SECTIONS, |count| {
        with(count, |protocol, name| protocol.section(name, "", || Silence, || Silence))
    });
    assert_most(MAX_VALUE, |size| {
        Protocol::builder()
            .rpc_with::<Ping>(RpcConfig::new().direction(Direction::Both).max_size(size))
            .build()
    });
    within(64, || {
        assert!(types(10, 1000).is_ok());
        let refusal = types(70, 1000).map(drop).unwrap_err().to_string();
        assert!(refusal.contains(&MAX_DESCRIPTION.to_string()), "{refusal}");
    });
}

#[test]
fn a_connection_has_limits() {
    let protocol = protocol();
    assert_most(MAX_PACKET_SIZE, |size| {
        Server::new(&protocol).open(Time::ZERO, ConnectionConfig::new().packet_size(size))
    });
    assert_most(MAX_LOGIN, |length| {
        Client::new(Time::ZERO, &protocol, ClientConfig::new().login(vec![0; length]))
    });
}

#[test]
#[ignore = "takes over 2 GiB"]
fn a_full_world_refuses_a_spawn_until_an_actor_has_gone() {
    within(2304, || {
        let mut server = Server::new(&protocol());
        let first = server.spawn(Mote {}).unwrap();
        (1..MAX_ACTORS).for_each(|_| _ = server.spawn(Mote {}).unwrap());
        assert!(matches!(server.spawn(Mote {}), Err(Error::Limit { max: MAX_ACTORS, .. })));
        assert!(matches!(server.add_subobject(first, Mote {}), Err(Error::Limit { .. })));

        server.despawn(first).unwrap();
        server.tick(Time::ZERO).unwrap();
        server.spawn(Mote {}).unwrap();
    });
}

#[test]
fn clients_keep_the_last_value_that_was_not_too_large() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let actor = harness.server_mut().spawn(sign(3)).unwrap();
    assert!(harness.settle(10));

    *harness.server_mut().get_mut(actor).unwrap() = sign(MAX_VALUE + 1);
    within(4 * MAX_VALUE / MIB, || assert!(harness.settle(10)));
    assert_eq!(harness.client(peer).get(actor).unwrap().text, "xxx");
    let events = std::iter::from_fn(|| harness.server_mut().poll_event());
    assert_eq!(events.filter(|event| matches!(event, ServerEvent::Error { .. })).count(), 1);
}

#[test]
fn a_client_is_held_to_its_rate_of_requests() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let actor = harness.server_mut().spawn(sign(0)).unwrap();
    harness.run(60);

    within(1, || {
        let client = harness.client_mut(peer);
        (0..MAX_REQUEST_RATE).for_each(|_| client.request(actor, "back").unwrap());
        assert!(matches!(client.request(actor, "back"), Err(Error::RateLimited(_))));
        harness.run(30);
    });
    assert_eq!(harness.client_mut(peer).request(actor, "back"), Ok(()));
}

#[test]
fn calls_past_the_events_that_may_wait_come_once_the_game_has_taken_those() {
    let protocol = protocol();
    let mut server = Server::new(&protocol);
    let unlimited =
        ClientConfig::new().connection(ConnectionConfig::new().budget(Budget::Unlimited));
    let mut client = Client::new(Time::ZERO, &protocol, unlimited).unwrap();
    let connection = server.open(Time::ZERO, ConnectionConfig::new()).unwrap();
    let tick = |server: &mut Server, client: &mut Client| {
        let now = Time::from(protocol.duration_of(server.next_tick().get()));
        server.tick(now).unwrap();
        while let Some((_, packet)) = server.poll_packet() {
            client.receive(now, packet).unwrap();
        }
        client.update(now);
        let mut refusals = 0;
        while let Some(packet) = client.poll_packet() {
            refusals += usize::from(server.receive(now, connection, packet).is_err());
        }
        refusals
    };
    while client.id().is_none() {
        tick(&mut server, &mut client);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client).unwrap();
            }
        }
    }

    within(300, || {
        let mut sent = 0;
        while tick(&mut server, &mut client) == 0 {
            assert!(sent < 2 * MAX_EVENTS);
            (0..10_000).for_each(|_| client.send(&Ping).unwrap());
            sent += 10_000;
        }
        let waiting = std::iter::from_fn(|| server.poll_event()).count();
        assert!((MAX_EVENTS..sent).contains(&waiting), "{waiting} of {sent}");

        (0..60).for_each(|_| assert_eq!(tick(&mut server, &mut client), 0));
        assert_eq!(waiting + std::iter::from_fn(|| server.poll_event()).count(), sent);
    });
}

#[test]
fn a_recorder_that_is_not_kept_up_with_stops_and_its_capture_opens() {
    let (protocol, mut file) = (protocol(), Vec::new());
    let mut server = Server::new(&protocol);
    let actor = server.spawn(sign(0)).unwrap();
    let mut recorder = server.record(&mut file, RecorderConfig::new()).unwrap();
    within(MAX_CAPTURE_BACKLOG / MIB + 64, || {
        for tick in 0..MAX_CAPTURE_BACKLOG / MIB / 2 {
            *server.get_mut(actor).unwrap() = sign(4 * MIB + tick % 2);
            server.tick(Time::from(protocol.duration_of(tick as u64))).unwrap();
        }
    });
    assert!(matches!(
        recorder.write(),
        Err(CaptureError::TooLarge { limit: MAX_CAPTURE_BACKLOG, .. })
    ));
    drop(recorder);
    let playback = Playback::open(std::io::Cursor::new(file), PlaybackConfig::new()).unwrap();
    assert!(playback.client().contains(actor));
}

#[test]
fn the_window_for_rewinding_is_clamped() {
    let config = ServerConfig::new().rewind_window(Duration::MAX);
    let mut harness = Harness::new(Server::with_config(&protocol(), config), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let actor = harness.server_mut().spawn(sign(0)).unwrap();
    harness.run(1000);
    let client = harness.client_id(peer).unwrap();
    let refusal = harness.server().rewind(client, actor, Tick::new(0)).err();
    let Some(Error::OutsideWindow { oldest, newest, .. }) = refusal else { panic!("{refusal:?}") };
    assert_eq!(protocol().duration_of(newest.since(oldest)), MAX_REWIND);
}
