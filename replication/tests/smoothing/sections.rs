//! Sections that another crate registers.

use tickwire_replication::{codec::*, *};

use crate::stage::*;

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
    let mut stage =
        Stage::with(protocol, ClientConfig::new(), rough_link().loss(0.2).duplication(0.2));
    let (client, body) = (stage.id(stage.peer), stage.server().spawn(Body::default()).unwrap());
    stage.server().set_budget(client, 36).unwrap();
    for _ in 0..700 {
        stage.play(body, 1, Body::circling, |_, _| ());
        assert!(
            stage.harness.sent_to(stage.peer).map(<[u8]>::len).sum::<usize>() <= 36
                && stage.harness.refusals().is_empty()
        );
    }
    let (server, theirs) = (stage.harness.server(), stage.harness.client(stage.peer));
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
