//! What the fuzz target `handshakes` feeds: all that this crate reads from a browser before a login.

use std::io::{self, ErrorKind, Read, Write};

use super::{http3, origins::Origins, websocket::upgrade};
use crate::limits::MAX_HTTP_REQUEST;

/// Reads the bytes as an HTTP/3 request. What is decided from its first bytes must hold for all of them.
pub fn http3_request(stream: &[u8], split: usize) {
    let whole = http3::parse_request(stream);
    let start = http3::parse_request(&stream[..split.min(stream.len())]);
    assert!(start == Ok(None) || start == whole);
    assert!(whole != Ok(None) || stream.len() < http3::MAX_REQUEST);
}

/// Reads the bytes as an origin. One that can be listed must then be allowed.
pub fn origin(header: &[u8]) {
    let (mut origins, text) = (Origins::Local, String::from_utf8_lossy(header));
    if origins.allow(&text).is_ok() {
        assert_eq!(origins.check(Some(header)), Ok(()));
    } else {
        assert!(origins.check(Some(header)).is_err());
    }
}

/// Reads the bytes as a request for a WebSocket, in two parts. It must be upgraded only if it is told so.
pub fn websocket_request(stream: &[u8], split: usize) {
    let (first, second) = stream.split_at(split.min(stream.len()));
    let mut request = Vec::new();
    for unread in [first, second] {
        let mut peer = Peer { unread, answer: Vec::new() };
        let result = upgrade::advance(&mut peer, &mut request, &Origins::Local);
        assert_eq!(result == Ok(true), peer.answer.starts_with(b"HTTP/1.1 101"));
        if result != Ok(false) {
            return;
        }
        assert!(request.len() < MAX_HTTP_REQUEST);
    }
}

struct Peer<'a> {
    unread: &'a [u8],
    answer: Vec<u8>,
}

impl Read for Peer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            Err(ErrorKind::WouldBlock.into())
        } else {
            self.unread.read(buffer)
        }
    }
}

impl Write for Peer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.answer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
