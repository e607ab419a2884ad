//! A server with one client, which the tests here share.

use tickwire_replication::{harness::*, *};

pub fn joined(protocol: ProtocolBuilder) -> (Harness, Peer, ClientId) {
    let mut harness = Harness::new(Server::new(&protocol.build().unwrap()), 1);
    let (peer, client) = join(&mut harness);
    (harness, peer, client)
}

pub fn join(harness: &mut Harness) -> (Peer, ClientId) {
    let peer = harness.join(Conditions::new()).unwrap();
    server_events(harness);
    (peer, harness.client_id(peer).unwrap())
}

pub fn server_events(harness: &mut Harness) -> Vec<ServerEvent> {
    std::iter::from_fn(|| harness.server_mut().poll_event()).collect()
}

pub fn client_events(harness: &mut Harness, peer: Peer) -> Vec<ClientEvent> {
    std::iter::from_fn(|| harness.client_mut(peer).poll_event()).collect()
}

/// The text of each error that the server's ticks have reported.
pub fn errors(harness: &mut Harness) -> Vec<String> {
    let text = |event| match event {
        ServerEvent::Error { error, .. } => Some(error.to_string()),
        _ => None,
    };
    server_events(harness).into_iter().filter_map(text).collect()
}

pub fn set_loss(harness: &mut Harness, peer: Peer, loss: f64) {
    harness.set_conditions(peer, Conditions::new().loss(loss), Conditions::new().loss(loss));
}
