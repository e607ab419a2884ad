//! Any bytes as a browser's handshake, and as the address that a page is given.

#![no_main]

use tickwire_transport::{BrowserConfig, fuzzing};

/// A fuzzer would take long to find this, so it is also given the rest of a request to fill in.
const UPGRADE: &[u8] = b"GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nOrigin: http://localhost";

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (split, bytes) = (usize::from(input.0), input.1);
    fuzzing::http3_request(bytes, split);
    fuzzing::http3_request(&[&[0x01, bytes.len().min(63) as u8], bytes].concat(), split);
    fuzzing::websocket_request(bytes, split);
    fuzzing::websocket_request(&[UPGRADE, bytes, b"\r\n\r\n"].concat(), split);
    fuzzing::origin(bytes);
    fuzzing::origin(&[b"https://", bytes].concat());

    if let Ok(config) = BrowserConfig::new(&String::from_utf8_lossy(bytes)) {
        let url = config.webtransport_url().unwrap();
        assert!(!url["https://".len()..].contains(['/', '\\', '?', '#', '@']), "{url}");
    }
});
