use crate::{base::Time, server::Server};

/// Carries the packets of one end, which is a [`Server`] or a [`Client`](crate::Client).
///
/// In each tick or frame, call [`receive`](Self::receive), do the end's work, and call
/// [`send`](Self::send), all with the same time. Nothing blocks, and nothing fails: how a connection
/// went, and why it ended, are the end's events.
///
/// A server takes several at once, as a pair or in a `Vec`:
///
/// ```
/// use tickwire_replication::*;
///
/// let protocol = Protocol::builder().build()?;
/// let mut server = Server::new(&protocol);
/// let mut transports: Vec<Box<dyn Transport<Server> + Send>> =
///     vec![Box::new(MemoryListener::new()), Box::new(MemoryListener::new())];
///
/// transports.receive(Time::ZERO, &mut server);
/// server.tick(Time::ZERO)?;
/// transports.send(Time::ZERO, &mut server);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`TransportSuite`](crate::harness::TransportSuite) tests an implementation.
pub trait Transport<End> {
    /// Gives the end the packets that have arrived. It also tells the end of new peers, of lost
    /// connections, and of how much it may send.
    fn receive(&mut self, now: Time, end: &mut End);

    /// Sends the end's packets, and closes the connections that the end has finished with. A server's
    /// transport touches only the connections that it has opened.
    fn send(&mut self, now: Time, end: &mut End);

    /// Has the next [`send`](Self::send) end every connection, and makes no new one. A server's clients
    /// are told that it was shut down. A client is cut off without a goodbye, so it may resume.
    fn shut_down(&mut self);

    /// Whether it has nothing more to do, and can be dropped: a server's once it has been shut down, and
    /// a client's once its connection has ended.
    fn is_closed(&self) -> bool;
}

impl<End, T: Transport<End> + ?Sized> Transport<End> for Box<T> {
    fn receive(&mut self, now: Time, end: &mut End) {
        T::receive(self, now, end)
    }

    fn send(&mut self, now: Time, end: &mut End) {
        T::send(self, now, end)
    }

    fn shut_down(&mut self) {
        T::shut_down(self)
    }

    fn is_closed(&self) -> bool {
        T::is_closed(self)
    }
}

impl<T: Transport<Server>> Transport<Server> for Vec<T> {
    fn receive(&mut self, now: Time, server: &mut Server) {
        self.iter_mut().for_each(|transport| transport.receive(now, server));
    }

    fn send(&mut self, now: Time, server: &mut Server) {
        self.iter_mut().for_each(|transport| transport.send(now, server));
    }

    fn shut_down(&mut self) {
        self.iter_mut().for_each(T::shut_down);
    }

    fn is_closed(&self) -> bool {
        self.iter().all(T::is_closed)
    }
}

impl<A: Transport<Server>, B: Transport<Server>> Transport<Server> for (A, B) {
    fn receive(&mut self, now: Time, server: &mut Server) {
        self.0.receive(now, server);
        self.1.receive(now, server);
    }

    fn send(&mut self, now: Time, server: &mut Server) {
        self.0.send(now, server);
        self.1.send(now, server);
    }

    fn shut_down(&mut self) {
        self.0.shut_down();
        self.1.shut_down();
    }

    fn is_closed(&self) -> bool {
        self.0.is_closed() && self.1.is_closed()
    }
}
