//! Sections that another crate registers.

use tickwire_replication::{codec::*, *};

use crate::game::*;

/// Sends a rising count in every turn, padded to `BITS` if it is offered as many.
#[derive(Default)]
struct Counter<const BITS: usize> {
    next: u64,
    in_flight: std::collections::VecDeque<(PacketNumber, u64)>,
    confirmed: Vec<u64>,
    staged: u64,
    received: Vec<u64>,
}

impl<const BITS: usize> Section for Counter<BITS> {
    fn is_due(&self, _: Time) -> bool {
        self.next < 300
    }

    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>) {
        if self.next < 300 && offer.bits >= BITS {
            writer.write_bits(self.next, 9);
            (9..BITS).for_each(|_| writer.write_bit(false));
        }
    }

    fn sent(&mut self, _: Time, packet: PacketNumber) {
        self.in_flight.push_back((packet, self.next));
        self.next += 1;
    }

    fn settle(&mut self, packet: PacketNumber, has_arrived: bool) {
        let (oldest, count) = self.in_flight.pop_front().unwrap();
        assert_eq!(packet, oldest);
        self.confirmed.extend(has_arrived.then_some(count));
    }

    fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.staged = reader.read_bits(9)?;
        (9..BITS).try_for_each(|_| reader.read_bit().map(drop))
    }

    fn commit(&mut self, _: Time) {
        self.received.push(self.staged);
    }
}

#[test]
fn two_sections_share_a_budget_with_state_and_each_learns_exactly_what_arrived() {
    type Short = Counter<9>;
    type Long = Counter<200>;
    let protocol = protocol().section("short", "1", Short::default, Short::default).section(
        "long",
        "1",
        Long::default,
        Long::default,
    );
    let mut game =
        Game::with(protocol, ClientConfig::new(), rough_link().loss(0.2).duplication(0.2));
    let (client, body) = (game.id(game.peer), game.server().spawn(Body::default()).unwrap());
    game.server().set_budget(client, 36).unwrap();
    for _ in 0..700 {
        game.play(body, 1, Body::circling, |_, _| ());
        assert!(
            game.harness.sent_to(game.peer).map(<[u8]>::len).sum::<usize>() <= 36
                && game.harness.refusals().is_empty()
        );
    }
    let (server, theirs) = (game.harness.server(), game.harness.client(game.peer));
    let (short, long) =
        (server.section::<Short>(client).unwrap(), server.section::<Long>(client).unwrap());
    assert_eq!(
        [&short.confirmed, &long.confirmed],
        [&theirs.section::<Short>().unwrap().received, &theirs.section::<Long>().unwrap().received]
    );
    assert_eq!(long.received, theirs.section::<Long>().unwrap().confirmed);
    assert!((200..280).contains(&long.confirmed.len()) && long.received.is_sorted_by(|a, b| a < b));

    let traffic = server.traffic(client).unwrap();
    assert!(
        traffic
            .sections
            .iter()
            .map(|section| (section.name.as_str(), section.bits))
            .eq([("long", 60_000.0), ("short", 2700.0)])
    );
    assert!(traffic.updates > 350, "state was crowded out: {}", traffic.updates);
    assert!(matches!(theirs.section::<Counter<10>>(), Err(Error::Unregistered(_))));
}

#[test]
fn sections_of_one_type_are_told_apart_by_name() {
    type Short = Counter<9>;
    let add = |protocol: ProtocolBuilder, name| {
        protocol.section(name, "1", Short::default, Short::default)
    };
    let mut game = Game::with(add(add(protocol(), "b"), "a"), ClientConfig::new(), rough_link());
    let client = game.id(game.peer);
    game.server().named_section_mut::<Short>(client, "b").unwrap().next = 299;
    game.server().named_section_mut::<Short>(client, "a").unwrap().next = 300;
    game.harness.run(30);

    let theirs = game.harness.client_mut(game.peer);
    let has_last = |(name, end): (&str, &Short)| (name.to_owned(), end.received.contains(&299));
    assert!(theirs.sections().map(has_last).eq([("a".into(), false), ("b".into(), true)]));
    assert!(theirs.named_section_mut::<Short>("b").unwrap().received.contains(&299));
    assert!(matches!(theirs.named_section_mut::<Short>("c"), Err(Error::Unregistered(_))));
}

#[test]
fn a_mismatch_names_the_setting_of_a_section() {
    let [ours, theirs] = ["1\nspeed: 6\nspeed: 3", "1\nspeed: 7\nspeed: 3"].map(|format| {
        protocol()
            .section("moves", format, Counter::<9>::default, Counter::<9>::default)
            .build()
            .unwrap()
    });
    let mut harness = harness::Harness::new(Server::new(&ours), 1);
    let client = Client::new(Time::ZERO, &theirs, ClientConfig::new()).unwrap();
    harness.connect(client, ConnectionConfig::new(), harness::Conditions::new()).unwrap();
    harness.run(10);
    let Some(ServerEvent::JoinRequested { mismatch, .. }) = harness.server_mut().poll_event()
    else {
        panic!("nobody asks to join");
    };
    assert_eq!(
        mismatch.unwrap().to_string(),
        "`speed` of section `moves` is [6, 3] on the server, but [7, 3] on the client: \
        no attribute allows this, so both must have the same"
    );
}

#[test]
fn a_section_that_would_fill_every_packet_leaves_every_other_one_to_state() {
    type Greedy = Counter<220>;
    let protocol = protocol().section("greedy", "1", Greedy::default, Greedy::default);
    let mut game = Game::with(protocol, ClientConfig::new(), harness::Conditions::new());
    let (client, body) = (game.id(game.peer), game.server().spawn(Body::default()).unwrap());
    game.harness.run(10);
    game.server().set_budget(client, 33).unwrap();
    game.play(body, 100, Body::circling, |_, _| ());

    let server = game.harness.server();
    let (updates, counts) =
        (server.traffic(client).unwrap().updates, server.section::<Greedy>(client).unwrap().next);
    assert!(updates >= 45 && counts >= 45, "{updates} updates and {counts} counts");
}
