//! One direction of a simulated link.
//!
//! str0m-netem would do, but it needs an `Instant`, which only a real clock gives, and it releases
//! packets in the order sent, so that its jitter never reorders them.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use fastrand::Rng;

use super::conditions::Conditions;
use crate::base::Time;

/// One direction of a simulated link, for a transport to put under itself.
///
/// ```
/// use std::time::Duration;
/// use tickwire_replication::{Time, harness::{Conditions, Path}};
///
/// let mut path = Path::seeded(Conditions::new().round_trip(Duration::from_millis(100)), 7);
/// path.send(Time::ZERO, b"hello");
/// assert_eq!(path.receive(Time::ZERO), None);
/// let arrival = Time::from(Duration::from_millis(50));
/// assert_eq!(path.receive(arrival), Some((arrival, b"hello".to_vec())));
/// ```
#[derive(Debug)]
pub struct Path {
    conditions: Conditions,
    random: Rng,
    lost_last: bool,
    /// When the last packet arrives, if the path keeps them in order.
    stream_end: Option<Time>,
    sent: u64,
    /// The packets in flight, by the time of arrival and then in the order sent.
    in_flight: BinaryHeap<Reverse<(Time, u64, Vec<u8>)>>,
}

impl Path {
    /// An empty path, whose chances all follow from the seed.
    pub fn seeded(conditions: Conditions, seed: u64) -> Self {
        Self::new(conditions, Rng::with_seed(seed))
    }

    pub(super) fn new(conditions: Conditions, random: Rng) -> Self {
        Self {
            conditions,
            random,
            lost_last: false,
            stream_end: None,
            sent: 0,
            in_flight: BinaryHeap::new(),
        }
    }

    /// Makes the path act as TCP does. A packet that is lost comes a round trip late, and holds up those
    /// behind it.
    #[must_use]
    pub fn ordered(self) -> Self {
        Self { stream_end: Some(Time::ZERO), ..self }
    }

    /// Changes how the packets sent from now on are treated.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
    }

    /// Puts a packet on its way, unless it is lost.
    pub fn send(&mut self, now: Time, packet: &[u8]) {
        self.lost_last = self.random.f64() < self.chance_of_loss();
        if let Some(stream_end) = self.stream_end {
            let repair = self.conditions.latency.saturating_mul(2 * u32::from(self.lost_last));
            let arrival = stream_end.max(now + self.delay().saturating_add(repair));
            self.stream_end = Some(arrival);
            self.push(arrival, packet);
        } else if !self.lost_last {
            let copies = 1 + u32::from(self.random.f64() < self.conditions.duplication);
            for _ in 0..copies {
                let arrival = now + self.delay();
                self.push(arrival, packet);
            }
        }
    }

    fn push(&mut self, arrival: Time, packet: &[u8]) {
        self.sent += 1;
        self.in_flight.push(Reverse((arrival, self.sent, packet.to_vec())));
    }

    /// When the next packet arrives, if any is on its way.
    pub fn next_arrival(&self) -> Option<Time> {
        self.in_flight.peek().map(|Reverse((arrival, ..))| *arrival)
    }

    /// The next packet that has arrived by `now`, and when it did.
    pub fn receive(&mut self, now: Time) -> Option<(Time, Vec<u8>)> {
        self.next_arrival().filter(|&arrival| arrival <= now)?;
        self.in_flight.pop().map(|Reverse((arrival, _, packet))| (arrival, packet))
    }

    /// The chance that the next packet is lost. Bursts follow the Gilbert model: a chain of two
    /// states, whose losing state is entered just often enough to keep the share of loss.
    fn chance_of_loss(&self) -> f64 {
        let Conditions { loss, burst, .. } = self.conditions;
        match self.lost_last {
            _ if burst * (1.0 - loss) <= 1.0 => loss,
            true => 1.0 - 1.0 / burst,
            false => loss / (burst * (1.0 - loss)),
        }
    }

    fn delay(&mut self) -> Duration {
        let Conditions { latency, jitter, reordering, reorder_delay, .. } = self.conditions;
        let held_back = if self.random.f64() < reordering { reorder_delay } else { Duration::ZERO };
        let mut up_to = |most: Duration| {
            Duration::from_nanos((most.as_nanos() as f64 * self.random.f64()) as u64)
        };
        let jittered =
            latency.saturating_add(up_to(jitter.saturating_mul(2))).saturating_sub(jitter);
        jittered.saturating_add(up_to(held_back))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers of 20,000 packets sent 10 ms apart, as they arrive, each with its delay in ms.
    fn arrivals(conditions: Conditions) -> Vec<(u64, f64)> {
        arrivals_by(Path::seeded(conditions, 1))
    }

    fn arrivals_by(mut path: Path) -> Vec<(u64, f64)> {
        let sent_at = |number: u64| Time::from(Duration::from_millis(10 * number));
        (0..20_000u64).for_each(|number| path.send(sent_at(number), &number.to_le_bytes()));
        std::iter::from_fn(|| path.receive(sent_at(30_000)))
            .map(|(arrival, packet)| (arrival, u64::from_le_bytes(packet.try_into().unwrap())))
            .map(|(arrival, number)| {
                (number, arrival.since(sent_at(number)).as_secs_f64() * 1000.0)
            })
            .collect()
    }

    #[test]
    fn bursts_keep_the_share_of_loss_and_have_their_length() {
        for (burst, expected_length) in [(0.0, 1.25), (6.0, 6.0)] {
            let arrived = arrivals(Conditions::new().loss(0.2).bursts(burst));
            let lost = 20_000.0 - arrived.len() as f64;
            let runs = arrived.windows(2).filter(|pair| pair[1].0 > pair[0].0 + 1).count();
            assert!((lost / 20_000.0 - 0.2).abs() < 0.02, "{lost}");
            assert!((lost / runs as f64 / expected_length - 1.0).abs() < 0.1, "{lost} in {runs}");
        }
    }

    #[test]
    fn jitter_spreads_around_the_latency_and_reorders() {
        let arrived = arrivals(
            Conditions::new()
                .round_trip(Duration::from_millis(100))
                .jitter(Duration::from_millis(20)),
        );
        assert!(arrived.iter().all(|(_, delay)| (30.0..=70.0).contains(delay)));
        assert!(
            (arrived.iter().map(|(_, delay)| delay).sum::<f64>() / 20_000.0 - 50.0).abs() < 0.5
        );
        assert!(!arrived.is_sorted_by_key(|(number, _)| *number));
    }

    #[test]
    fn on_an_ordered_path_a_lost_packet_is_late_and_holds_up_the_next() {
        let conditions = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.01);
        let arrived = arrivals_by(Path::seeded(conditions, 1).ordered());
        assert!(arrived.iter().map(|(number, _)| *number).eq(0..20_000));
        let delayed_by = |ms: f64| arrived.iter().filter(|(_, it)| (it - ms).abs() < 0.1).count();
        assert!((150..250).contains(&delayed_by(150.0)));
        assert!((150..250).contains(&delayed_by(140.0)));
    }

    #[test]
    fn packets_are_duplicated_and_held_back_as_often_as_asked() {
        let arrived =
            arrivals(Conditions::new().duplication(0.1).reordering(0.3, Duration::from_millis(50)));
        assert!((21_800..22_200).contains(&arrived.len()));
        assert!((6300..6900).contains(&arrived.iter().filter(|(_, delay)| *delay > 0.0).count()));
    }
}
