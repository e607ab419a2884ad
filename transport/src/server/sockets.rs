//! Opens a server's UDP socket and its TCP port.

use std::sync::Arc;

use super::{
    browsers::WebSocketAddress, certificates::Resolver, config::ListenConfig,
    websocket::WebSocketListener,
};
use crate::{
    error::TransportError,
    socket::Socket,
    tls::{self, HTTP1},
};

/// How often a server on any free UDP port tries another, if the TCP port of that number is taken.
const PORT_RETRIES: usize = 16;

pub(super) fn bind(
    config: &ListenConfig,
    certificates: &Arc<Resolver>,
) -> Result<(Socket, Option<WebSocketListener>), TransportError> {
    if let Some(browsers) = &config.browsers {
        browsers.websocket_address(config.address)?;
    }
    let mut retries = if config.address.port() == 0 { PORT_RETRIES } else { 0 };
    loop {
        let socket = Socket::bind(config.address)?;
        let Some(browsers) = &config.browsers else { return Ok((socket, None)) };
        let Some(WebSocketAddress { address, has_tls }) =
            browsers.websocket_address(socket.address)?
        else {
            return Ok((socket, None));
        };
        let tls = has_tls.then(|| tls::server_config(certificates.clone(), &[HTTP1]).into());
        let connection = config.connection.clone().reliable(true);
        match WebSocketListener::bind(address, tls, browsers.origins.clone(), connection) {
            Err(TransportError::PortInUse(_)) if retries > 0 => retries -= 1,
            listener => return Ok((socket, Some(listener?))),
        }
    }
}
