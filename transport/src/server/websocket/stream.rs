//! The TCP stream under a WebSocket, perhaps with TLS. It never blocks.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
    sync::Arc,
};

use rustls::{ServerConfig, ServerConnection};

use crate::stats::Stats;

/// A TCP stream that counts its bytes, and reads only so many at a time.
pub(super) struct MeteredTcp {
    tcp: TcpStream,
    /// The bytes that may still be read in this `receive`. The rest wait in the system's buffer.
    pub allowance: usize,
    pub stats: Stats,
}

impl MeteredTcp {
    /// Whether a read would give bytes, or the end of the stream.
    pub fn is_readable(&self) -> bool {
        !self.tcp.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

impl Read for MeteredTcp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let length = (&self.tcp).take(self.allowance as u64).read(buffer)?;
        self.allowance -= length;
        self.stats.received.count_tcp(length);
        Ok(length)
    }
}

impl Write for MeteredTcp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.write(bytes).inspect(|&length| self.stats.sent.count_tcp(length))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Stream {
    pub tcp: MeteredTcp,
    tls: Option<Box<ServerConnection>>,
}

impl Stream {
    pub fn new(tcp: TcpStream, tls: Option<&Arc<ServerConfig>>) -> io::Result<Self> {
        tcp.set_nonblocking(true)?;
        tcp.set_nodelay(true)?;
        let tls = tls.cloned().map(ServerConnection::new).transpose().map_err(io::Error::other)?;
        let tcp = MeteredTcp { tcp, allowance: 0, stats: Stats::default() };
        Ok(Self { tcp, tls: tls.map(Box::new) })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            tls.read_tls(&mut self.tcp)?;
            let processed = tls.process_new_packets();
            // What does not fit now, be it the handshake or an alert, goes with the next flush.
            flush_tls(tls, &mut self.tcp).ok();
            processed.map_err(io::Error::other)?;
        }
    }
}

impl Write for Stream {
    /// TLS takes more only once all that it has encrypted has gone, which bounds its buffer.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.write(bytes) };
        flush_tls(tls, &mut self.tcp)?;
        tls.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| flush_tls(tls, &mut self.tcp))
    }
}

fn flush_tls(tls: &mut ServerConnection, tcp: &mut MeteredTcp) -> io::Result<()> {
    while tls.wants_write() {
        tls.write_tls(tcp)?;
    }
    Ok(())
}
