//! A UDP socket that never blocks, and that no error stops.

use std::{
    io::{self, ErrorKind, IoSliceMut},
    net::{IpAddr, SocketAddr, UdpSocket},
};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Protocol, Type};

use crate::{error::TransportError, limits::MAX_READS};

/// The size of a read. It holds any datagram, and any run of them that the system has coalesced.
const READ_BUFFER: usize = 64 * 1024;

/// The sizes to try for the system's socket buffers, where a whole tick's datagrams wait. Some systems
/// refuse the larger one.
const SYSTEM_BUFFERS: [usize; 2] = [4 << 20, 1 << 20];

/// No peer may send more than QUIC's default for the largest datagram.
const MAX_DATAGRAM: usize = 1472;

/// The remote and the local address of a datagram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub peer: SocketAddr,
    /// A host may have several addresses, and a reply must come from the one that the peer sent to.
    pub local: Option<IpAddr>,
}

impl From<&quinn_proto::Transmit> for Route {
    fn from(transmit: &quinn_proto::Transmit) -> Self {
        Self { peer: transmit.destination, local: transmit.src_ip }
    }
}

#[derive(Debug)]
pub(crate) struct Socket {
    socket: UdpSocket,
    /// Nothing where quinn-udp's socket options are refused, as for IPv4 under Wine 8. The system then
    /// chooses the address that a reply comes from, and may fragment datagrams.
    state: Option<UdpSocketState>,
    pub address: SocketAddr,
}

/// The memory that a socket reads into.
pub(crate) struct ReadBuffer(Box<[u8]>);

impl ReadBuffer {
    pub fn new() -> Self {
        Self(vec![0; READ_BUFFER].into())
    }
}

impl Socket {
    pub fn bind(address: SocketAddr) -> Result<Self, TransportError> {
        Self::open(address).map_err(|cause| TransportError::cannot_bind(address, cause))
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let socket =
            socket2::Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        if let IpAddr::V6(ip) = address.ip() {
            // Whether an IPv6 socket also takes IPv4 differs between systems, and a few cannot do it. Windows
            // refuses the options for IPv4 on one that is bound to an address of IPv6 alone, such as `::1`.
            socket.set_only_v6(!ip.is_unspecified() && ip.to_ipv4_mapped().is_none()).ok();
        }
        SYSTEM_BUFFERS.iter().find(|&&size| socket.set_recv_buffer_size(size).is_ok());
        SYSTEM_BUFFERS.iter().find(|&&size| socket.set_send_buffer_size(size).is_ok());
        socket.bind(&address.into())?;
        let socket = UdpSocket::from(socket);
        socket.set_nonblocking(true)?;
        let state = UdpSocketState::new((&socket).into())
            .inspect_err(|error| tracing::debug!(%error, "the socket has no options"))
            .ok();
        Ok(Self { address: socket.local_addr()?, socket, state })
    }

    pub fn may_fragment(&self) -> bool {
        self.state.as_ref().is_none_or(UdpSocketState::may_fragment)
    }

    /// Returns whether the system took the datagram. One that it refused is dropped, since it would
    /// be stale by the next try.
    pub fn send(&self, route: Route, contents: &[u8]) -> bool {
        // ECN is off: reporting its marks would add three bytes or more to every packet.
        let transmit = Transmit {
            destination: route.peer,
            ecn: None,
            contents,
            segment_size: None,
            src_ip: route.local,
        };
        let sent = match &self.state {
            Some(state) => state.try_send((&self.socket).into(), &transmit),
            None => self.socket.send_to(contents, route.peer).map(drop),
        };
        sent.inspect_err(|error| tracing::debug!(%error, peer = %route.peer, "cannot send")).is_ok()
    }

    /// Gives `take` each datagram that has arrived, up to `MAX_READS`.
    pub fn receive(&self, buffer: &mut ReadBuffer, take: impl FnMut(Route, &[u8])) {
        let read = |buffer: &mut [u8]| {
            let mut meta = [RecvMeta::default()];
            if let Some(state) = &self.state {
                state.recv((&self.socket).into(), &mut [IoSliceMut::new(buffer)], &mut meta)?;
            } else {
                (meta[0].len, meta[0].addr) = self.socket.recv_from(buffer)?;
                meta[0].stride = meta[0].len;
            }
            Ok(meta[0])
        };
        drain(&mut buffer.0, read, take);
    }
}

fn drain(
    buffer: &mut [u8],
    mut read: impl FnMut(&mut [u8]) -> io::Result<RecvMeta>,
    mut take: impl FnMut(Route, &[u8]),
) {
    let mut reads = 0;
    while reads < MAX_READS {
        match read(buffer) {
            Ok(meta) => {
                let route = Route { peer: meta.addr, local: meta.dst_ip };
                let datagrams = buffer[..meta.len.min(buffer.len())].chunks(meta.stride.max(1));
                reads += datagrams.len().max(1);
                datagrams
                    .filter(|datagram| datagram.len() <= MAX_DATAGRAM)
                    .for_each(|datagram| take(route, datagram));
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => return,
            // Such an error is about one datagram, often one that was sent: Windows reports each
            // that met a closed port as a reset. Anyone can forge one, so reading goes on.
            Err(error) => {
                tracing::trace!(%error, "cannot receive");
                reads += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meta(len: usize, stride: usize) -> io::Result<RecvMeta> {
        let mut meta = RecvMeta::default();
        (meta.len, meta.stride) = (len, stride);
        Ok(meta)
    }

    fn lengths_read(mut reads: impl Iterator<Item = io::Result<RecvMeta>>) -> Vec<usize> {
        let mut lengths = Vec::new();
        let read = |_: &mut [u8]| reads.next().unwrap_or(Err(ErrorKind::WouldBlock.into()));
        drain(&mut ReadBuffer::new().0, read, |_, datagram| lengths.push(datagram.len()));
        lengths
    }

    #[test]
    fn datagrams_behind_an_error_are_read() {
        use ErrorKind::*;
        const WINDOWS_MESSAGE_TOO_LONG: i32 = 10040;
        let errors =
            [ConnectionReset, ConnectionRefused, Interrupted, NetworkUnreachable, HostUnreachable]
                .map(io::Error::from)
                .into_iter()
                .chain([io::Error::from_raw_os_error(WINDOWS_MESSAGE_TOO_LONG)]);
        assert_eq!(lengths_read(errors.flat_map(|error| [Err(error), meta(9, 9)])), [9; 6]);
    }

    #[test]
    fn joined_datagrams_are_split_and_empty_or_huge_ones_dropped() {
        let reads = [meta(0, 0), meta(250, 100), meta(9000, 9000), meta(7, 7)];
        assert_eq!(lengths_read(reads.into_iter()), [100, 100, 50, 7]);
    }

    #[test]
    fn neither_a_flood_nor_endless_errors_hold_up_the_game() {
        assert_eq!(lengths_read(std::iter::repeat_with(|| meta(80, 10))).len(), MAX_READS);
        assert!(
            lengths_read(std::iter::repeat_with(|| Err(ErrorKind::NetworkDown.into()))).is_empty()
        );
    }

    #[test]
    fn a_socket_goes_on_after_a_datagram_that_it_cannot_send() {
        let socket = Socket::bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let to_itself = Route { peer: socket.address, local: None };
        assert!(!socket.send(to_itself, &[0; 70_000]));
        assert!(socket.send(to_itself, b"next"));
    }
}
