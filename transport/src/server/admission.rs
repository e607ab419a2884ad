//! Decides which new peers get a handshake, so that a flood of them takes bounded time and memory.
//!
//! A connection is *half open* while it is in its handshake, or closing. An address is *validated* once
//! its peer has shown that it receives there, by answering a Retry packet.

use std::{
    collections::HashMap,
    hash::Hash,
    net::{IpAddr, Ipv6Addr},
    time::Instant,
};

use crate::limits::{
    HALF_OPEN_GRACE, HALF_OPEN_TIMEOUT, MAX_HALF_OPEN, MAX_HALF_OPEN_PER_HOST, MAX_NEW_HANDSHAKES,
    RETRY_THRESHOLD,
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision<K> {
    Admit,
    /// Admit the peer, and drop this half-open connection to make room.
    Replace(K),
    /// Send a Retry packet, whose token the peer must return. No state is kept meanwhile.
    Retry,
    /// Drop the datagram. A real client repeats it.
    Ignore,
}

/// `K` names a connection.
#[derive(Debug)]
pub(super) struct Admission<K> {
    /// The host of each half-open connection, and when it became half open.
    half_open: HashMap<K, (IpAddr, Instant)>,
    /// The handshakes started in this `receive` for unvalidated and for validated addresses. They are
    /// counted apart, so that forged addresses cannot use up the share of real ones.
    admitted: [usize; 2],
}

impl<K> Default for Admission<K> {
    fn default() -> Self {
        Self { half_open: HashMap::new(), admitted: [0; 2] }
    }
}

impl<K: Copy + Eq + Hash> Admission<K> {
    pub fn begin_receive(&mut self) {
        self.admitted = [0; 2];
    }

    pub fn decide(&mut self, address: IpAddr, is_validated: bool, now: Instant) -> Decision<K> {
        let is_busy = self.admitted[usize::from(is_validated)] >= MAX_NEW_HANDSHAKES;
        if !is_validated && (is_busy || self.half_open.len() >= RETRY_THRESHOLD) {
            return Decision::Retry;
        }
        if is_busy {
            return Decision::Ignore;
        }
        let host = host(address);
        let from_host = self.half_open.values().filter(|(other, _)| *other == host).count();
        let is_host_full = from_host >= MAX_HALF_OPEN_PER_HOST;
        let decision = if is_host_full || self.half_open.len() >= MAX_HALF_OPEN {
            let candidates =
                self.half_open.iter().filter(|(_, (other, _))| *other == host || !is_host_full);
            match candidates.min_by_key(|(_, (_, since))| *since) {
                Some((&oldest, &(_, since))) if now - since > HALF_OPEN_GRACE => {
                    Decision::Replace(oldest)
                }
                _ => return Decision::Ignore,
            }
        } else {
            Decision::Admit
        };
        self.admitted[usize::from(is_validated)] += 1;
        decision
    }

    /// Counts a connection as half open from now on.
    pub fn insert(&mut self, handle: K, address: IpAddr, now: Instant) {
        self.half_open.insert(handle, (host(address), now));
    }

    pub fn remove(&mut self, handle: K) {
        self.half_open.remove(&handle);
    }

    pub fn contains(&self, handle: K) -> bool {
        self.half_open.contains_key(&handle)
    }

    pub fn is_overdue(&self, handle: K, now: Instant) -> bool {
        self.half_open.get(&handle).is_some_and(|&(_, since)| now - since > HALF_OPEN_TIMEOUT)
    }
}

/// The part of an address that identifies a host. An IPv6 host chooses the last 64 bits freely.
fn host(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a thousand new peers are admitted, one in each `receive`.
    fn admitted(address: impl Fn(u16) -> IpAddr, is_validated: bool) -> usize {
        let (mut admission, now) = (Admission::default(), Instant::now());
        for index in 0..1000 {
            admission.begin_receive();
            if admission.decide(address(index), is_validated, now) == Decision::Admit {
                admission.insert(index, address(index), now);
            }
        }
        admission.half_open.len()
    }

    #[test]
    fn half_open_connections_are_bounded_in_all_and_by_host_and_most_tightly_if_unvalidated() {
        let many_hosts = |index| Ipv6Addr::new(0x2001, 0xdb8, index, 0, 0, 0, 0, 1).into();
        let one_host = |index| Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, index).into();
        assert_eq!(admitted(many_hosts, false), RETRY_THRESHOLD);
        assert_eq!(admitted(many_hosts, true), MAX_HALF_OPEN);
        assert_eq!(admitted(one_host, true), MAX_HALF_OPEN_PER_HOST);
    }

    #[test]
    fn one_receive_starts_only_so_many_handshakes() {
        let (mut admission, address) = (Admission::<u16>::default(), Ipv6Addr::LOCALHOST.into());
        for (is_validated, excess) in [(false, Decision::Retry), (true, Decision::Ignore)] {
            for _ in 0..MAX_NEW_HANDSHAKES {
                assert_eq!(
                    admission.decide(address, is_validated, Instant::now()),
                    Decision::Admit
                );
            }
            assert_eq!(admission.decide(address, is_validated, Instant::now()), excess);
        }
    }
}
