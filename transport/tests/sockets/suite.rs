//! Each transport of this crate, under the tests that any transport should pass.

use tickwire_replication::{harness::TransportSuite, *};
use tickwire_transport::*;

use crate::game::bad_link;

#[test]
fn quic_passes_the_suite_on_a_clean_and_on_a_bad_link() {
    let identity = Identity::generate().unwrap();
    for link in [harness::Conditions::new(), bad_link(0.05)] {
        let listen =
            |server: &Server| ServerTransport::bind(server, ListenConfig::new(&identity)).unwrap();
        let connect = |listener: &mut ServerTransport, client: &mut Client| {
            let config =
                ConnectConfig::new(listener.local_address(), Trust::pinned(identity.hash()));
            ClientTransport::connect(client, config.simulate(link.clone(), 1)).unwrap()
        };
        TransportSuite::new(listen, connect).run().unwrap();
    }
}

/// An engine's plugin keeps its transport in a box, which its threads share.
const _: () = {
    const fn can_be_shared<End, T: Transport<End> + Send + Sync>() {}
    can_be_shared::<Server, (ServerTransport, MemoryListener)>();
    can_be_shared::<Client, ClientTransport>();
    can_be_shared::<Client, MemoryTransport>();
};
