//! Host names to socket addresses.

use std::{
    io::ErrorKind,
    net::{SocketAddr, ToSocketAddrs},
};

use crate::error::TransportError;

/// The addresses of `host:port`, in the system's order of preference. There is at least one. It blocks
/// while the system looks a name up.
pub(crate) fn resolve(address: &str) -> Result<Vec<SocketAddr>, TransportError> {
    let failed = |cause: String| TransportError::Resolve(address.into(), cause);
    match address.trim().to_socket_addrs().map(Vec::from_iter) {
        Ok(found) if found.is_empty() => Err(failed("the name has no address".into())),
        Ok(found) => Ok(found),
        Err(cause) if cause.kind() == ErrorKind::InvalidInput => {
            Err(TransportError::not_an_address(address))
        }
        Err(cause) => Err(failed(cause.to_string())),
    }
}
