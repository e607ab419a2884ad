//! The transport in memory, and the suite that tests any transport.

use std::time::Duration;

use tickwire_replication::{
    harness::{Conditions, TransportSuite},
    *,
};

#[test]
fn the_memory_transport_passes_the_suite_also_over_a_bad_link() {
    TransportSuite::new(|_| MemoryListener::new(), |listener, _| listener.connect()).run().unwrap();

    let bad = Conditions::new().round_trip(Duration::from_millis(150)).loss(0.1).duplication(0.1);
    let connect =
        |listeners: &mut Vec<MemoryListener>, _: &mut Client| -> Box<dyn Transport<Client>> {
            Box::new(listeners[1].connect_over(bad.clone(), 1))
        };
    TransportSuite::new(|_| vec![MemoryListener::new(), MemoryListener::new()], connect)
        .run()
        .unwrap();
}

#[test]
fn a_client_in_memory_needs_no_clock_in_common_with_its_server() {
    let protocol = Protocol::builder().build().unwrap();
    let (mut server, mut listener) = (Server::new(&protocol), MemoryListener::new());
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
    let mut transport = listener.connect();
    for tick in 0..4 {
        let now = Time::from(protocol.duration_of(tick));
        let server_now = now + Duration::from_secs(3600);
        listener.receive(server_now, &mut server);
        if let Some(ServerEvent::JoinRequested { client, .. }) = server.poll_event() {
            server.accept(client).unwrap();
        }
        server.tick(server_now).unwrap();
        listener.send(server_now, &mut server);
        transport.receive(now, &mut client);
        client.update(now);
        transport.send(now, &mut client);
    }
    assert!(client.id().is_some());
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    TakesOthersPackets,
    IgnoresShutDown,
}

struct Faulty(MemoryListener, Fault);

impl Transport<Server> for Faulty {
    fn receive(&mut self, now: Time, server: &mut Server) {
        self.0.receive(now, server);
    }

    fn send(&mut self, now: Time, server: &mut Server) {
        self.0.send(now, server);
        while self.1 == Fault::TakesOthersPackets && server.poll_packet().is_some() {}
    }

    fn shut_down(&mut self) {
        if self.1 != Fault::IgnoresShutDown {
            self.0.shut_down();
        }
    }

    fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}

#[test]
fn the_suite_names_the_check_that_a_faulty_transport_fails() {
    for (fault, check) in [
        (Fault::TakesOthersPackets, "another transport can share the server"),
        (Fault::IgnoresShutDown, "a server that shuts down ends every connection"),
    ] {
        let listen = |_: &Server| Faulty(MemoryListener::new(), fault);
        let suite = TransportSuite::new(listen, |listener, _| listener.0.connect());
        assert_eq!(suite.run().unwrap_err().check, check);
    }
}
