//! The estimate of the server's clock, with a client whose own clock is wrong.

use tickwire_replication::*;

use crate::game::*;

/// Two ends on a link without delay, each with its own clock.
struct Clocks {
    server: Server,
    client: Client,
    connection: ConnectionId,
    body: Actor<Body>,
    /// The client's clock, in seconds.
    local: f64,
    jumps: Vec<f64>,
    shown: Moment,
}

impl Clocks {
    fn new(local: f64) -> Self {
        let protocol = protocol().build().unwrap();
        let mut server = Server::new(&protocol);
        let (connection, body) = (
            server.open(Time::ZERO, ConnectionConfig::new()).unwrap(),
            server.spawn(Body::default()).unwrap(),
        );
        let client =
            Client::new(time(local), &protocol, ClientConfig::new().back_time(ms(100))).unwrap();
        let mut clocks = Self {
            server,
            client,
            connection,
            body,
            local,
            jumps: Vec::new(),
            shown: Moment::default(),
        };
        clocks.run(60, 1.0);
        clocks
    }

    /// The client's clock runs at `speed`.
    fn run(&mut self, ticks: u64, speed: f64) {
        for _ in 0..ticks {
            self.local += TICK * speed;
            self.tick();
            let shown = self.client.render_time(time(self.local)).unwrap_or_default();
            assert!(std::mem::replace(&mut self.shown, shown) <= shown, "render time ran backward");
        }
    }

    fn tick(&mut self) {
        let (now, local) = (time(seconds_of(self.server.next_tick())), time(self.local));
        self.server.get_mut(self.body).unwrap().position[0] += 0.1;
        self.server.tick(now).unwrap();
        while let Some((_, packet)) = self.server.poll_packet() {
            self.client.receive(local, packet).unwrap();
        }
        self.client.update(local);
        while let Some(packet) = self.client.poll_packet() {
            self.server.receive(now, self.connection, packet).unwrap();
        }
        if let Some(ServerEvent::JoinRequested { client, .. }) = self.server.poll_event() {
            self.server.accept(client).unwrap();
        }
        while let Some(event) = self.client.poll_event() {
            if let ClientEvent::ClockJumped { seconds, .. } = event {
                self.jumps.push(seconds);
            }
        }
    }

    /// How much further behind the last tick render time is than it should be, in seconds.
    fn error(&self) -> f64 {
        seconds_of(self.server.next_tick()) - TICK - 0.1 - seconds_of(self.shown)
    }
}

fn time(seconds: f64) -> Time {
    std::time::Duration::from_secs_f64(seconds).into()
}

#[test]
fn the_first_timestamp_is_adopted_whatever_the_clients_clock_reads() {
    for local in [0.0, 7.3, 30.0 * 86_400.0] {
        let clocks = Clocks::new(local);
        assert!(clocks.error().abs() < 0.001 && clocks.jumps.is_empty(), "{}", clocks.error());
    }
}

#[test]
fn between_packets_the_estimate_runs_with_real_time() {
    let clocks = Clocks::new(5.0);
    let later = clocks.client.render_time(time(clocks.local + 0.7)).unwrap();
    assert!((later.ticks_since(clocks.shown) * TICK - 0.7).abs() < 0.001);
    assert_eq!(
        clocks.client.server_tick(time(clocks.local + 0.71)),
        Some(clocks.server.next_tick() + 20)
    );
}

#[test]
fn a_small_error_is_absorbed_gradually_and_not_reported() {
    for step in [-0.4, -0.03, 0.03, 0.4] {
        let mut clocks = Clocks::new(5.0);
        // A clock that is set back is one that stands still for a while.
        if step < 0.0 {
            clocks.run(30, 1.0 + step)
        } else {
            clocks.run(1, 1.0 + step / TICK)
        }
        for _ in 0..450 {
            let before = clocks.shown;
            clocks.run(1, 1.0);
            assert!((0.899..1.101).contains(&clocks.shown.ticks_since(before)));
        }
        assert!(
            clocks.error().abs() < 0.003 && clocks.jumps.is_empty(),
            "{step}: {}",
            clocks.error()
        );
    }
}

#[test]
fn a_large_error_snaps_and_is_reported_and_render_time_still_never_runs_backward() {
    let mut clocks = Clocks::new(5.0);
    clocks.run(1, 1.0 + 3.0 / TICK);
    clocks.run(10, 1.0);
    assert!(matches!(clocks.jumps[..], [jump] if (jump + 3.0).abs() < 0.01), "{:?}", clocks.jumps);
    assert_eq!(
        clocks.client.server_tick(time(clocks.local + TICK + 0.001)),
        Some(clocks.server.next_tick())
    );
    clocks.run(95, 1.0);
    assert!(clocks.error().abs() < 0.001, "{}", clocks.error());

    // The client's clock stands still through a sleep of three seconds.
    for _ in 0..90 {
        clocks.server.tick(time(seconds_of(clocks.server.next_tick()))).unwrap();
        while clocks.server.poll_packet().is_some() {}
    }
    clocks.run(6, 1.0);
    assert!(
        matches!(clocks.jumps[..], [_, jump] if (jump - 3.0).abs() < 0.01),
        "{:?}",
        clocks.jumps
    );
    assert!(clocks.error().abs() < 0.001, "{}", clocks.error());
}

#[test]
fn packets_that_piled_up_in_a_long_frame_are_no_jump_of_the_clock() {
    let mut clocks = Clocks::new(5.0);
    clocks.local += 2.0;
    (0..60).for_each(|_| clocks.tick());
    clocks.run(150, 1.0);
    assert!(
        clocks.jumps.is_empty() && clocks.error().abs() < 0.005,
        "{:?}, {}",
        clocks.jumps,
        clocks.error()
    );
}

#[test]
fn a_clock_that_runs_a_thousandth_fast_for_an_hour_is_absorbed() {
    let mut clocks = Clocks::new(5.0);
    for _ in 0..60 {
        clocks.run(1800, 1.001);
        assert!(clocks.error().abs() < 0.004, "{}", clocks.error());
    }
    assert!(clocks.jumps.is_empty());
}
