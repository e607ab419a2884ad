//! Which newcomers get a handshake, so that strangers take only so much time and memory.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr},
    time::Instant,
};

use quinn_proto::ConnectionHandle;

use crate::limits::{
    HANDSHAKE_GRACE, MAX_NEW_HANDSHAKES, MAX_STRANGERS, MAX_STRANGERS_PER_ADDRESS,
    STRANGER_TIMEOUT, UNPROVEN_STRANGERS,
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Admit,
    /// Admit it in place of this connection, which has had its chance.
    Replace(ConnectionHandle),
    /// It must come again with a token sent to its address. Nothing is kept meanwhile.
    Challenge,
    /// A real client asks again.
    Ignore,
}

#[derive(Debug, Default)]
pub(super) struct Door {
    /// The connections in their handshake or closing, from where and since when.
    strangers: HashMap<ConnectionHandle, (IpAddr, Instant)>,
    /// In this turn, unproven and proven: forged addresses must not use up the share of real ones.
    admitted: [usize; 2],
}

impl Door {
    pub fn begin_turn(&mut self) {
        self.admitted = [0; 2];
    }

    pub fn answer(&mut self, address: IpAddr, is_proven: bool, now: Instant) -> Answer {
        let is_busy = self.admitted[usize::from(is_proven)] >= MAX_NEW_HANDSHAKES;
        if !is_proven && (is_busy || self.strangers.len() >= UNPROVEN_STRANGERS) {
            return Answer::Challenge;
        }
        if is_busy {
            return Answer::Ignore;
        }
        let host = host(address);
        let from_host = self.strangers.values().filter(|(other, _)| *other == host).count();
        let is_host_full = from_host >= MAX_STRANGERS_PER_ADDRESS;
        let answer = if is_host_full || self.strangers.len() >= MAX_STRANGERS {
            let rivals =
                self.strangers.iter().filter(|(_, (other, _))| *other == host || !is_host_full);
            match rivals.min_by_key(|(_, (_, since))| *since) {
                Some((&oldest, &(_, since))) if now - since > HANDSHAKE_GRACE => {
                    Answer::Replace(oldest)
                }
                _ => return Answer::Ignore,
            }
        } else {
            Answer::Admit
        };
        self.admitted[usize::from(is_proven)] += 1;
        answer
    }

    pub fn watch(&mut self, handle: ConnectionHandle, address: IpAddr, now: Instant) {
        self.strangers.insert(handle, (host(address), now));
    }

    pub fn forget(&mut self, handle: ConnectionHandle) {
        self.strangers.remove(&handle);
    }

    pub fn is_overdue(&self, handle: ConnectionHandle, now: Instant) -> bool {
        self.strangers.get(&handle).is_some_and(|&(_, since)| now - since > STRANGER_TIMEOUT)
    }
}

/// An IPv6 host chooses the second half of its address freely.
fn host(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a thousand newcomers get in, one in each turn.
    fn admitted(address: impl Fn(u16) -> IpAddr, is_proven: bool) -> usize {
        let (mut door, now) = (Door::default(), Instant::now());
        for index in 0..1000 {
            door.begin_turn();
            if door.answer(address(index), is_proven, now) == Answer::Admit {
                door.watch(ConnectionHandle(index.into()), address(index), now);
            }
        }
        door.strangers.len()
    }

    #[test]
    fn strangers_are_bounded_in_all_and_by_host_and_most_tightly_if_unproven() {
        let many_hosts = |index| Ipv6Addr::new(0x2001, 0xdb8, index, 0, 0, 0, 0, 1).into();
        let one_host = |index| Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, index).into();
        assert_eq!(admitted(many_hosts, false), UNPROVEN_STRANGERS);
        assert_eq!(admitted(many_hosts, true), MAX_STRANGERS);
        assert_eq!(admitted(one_host, true), MAX_STRANGERS_PER_ADDRESS);
    }

    #[test]
    fn one_turn_starts_only_so_many_handshakes() {
        let (mut door, address) = (Door::default(), Ipv6Addr::LOCALHOST.into());
        for (is_proven, excess) in [(false, Answer::Challenge), (true, Answer::Ignore)] {
            for _ in 0..MAX_NEW_HANDSHAKES {
                assert_eq!(door.answer(address, is_proven, Instant::now()), Answer::Admit);
            }
            assert_eq!(door.answer(address, is_proven, Instant::now()), excess);
        }
    }
}
