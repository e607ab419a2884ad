//! Clients that answer every packet, and so never time out, but claim that nearly all were lost.

use allocation_counter::measure;
use tickwire_replication::*;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Spark {
    serial: u64,
}

const LIAR: usize = 0;
const HONEST: usize = 1;

struct Game {
    server: Server,
    clients: [(Client, ConnectionId); 2],
    /// The liar admits to no packet that is longer.
    longest_admitted: usize,
    /// The bytes that the server holds, and the most that it has.
    held: i64,
    peak: i64,
    ending: Option<DisconnectReason>,
}

impl Game {
    fn new() -> Self {
        let protocol = Protocol::builder().actor::<Spark>().build().unwrap();
        let mut server = Server::new(&protocol);
        let clients = [(); 2].map(|()| {
            let client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
            (client, server.open(Time::ZERO, ConnectionConfig::new()).unwrap())
        });
        let mut game =
            Self { server, clients, longest_admitted: usize::MAX, held: 0, peak: 0, ending: None };
        (0..10).for_each(|_| game.tick(|_| {}));
        game.longest_admitted = 8;
        game
    }

    fn tick(&mut self, play: impl FnOnce(&mut Server)) {
        let Self { server, clients, .. } = self;
        let now = Time::from(server.protocol().duration_of(server.next_tick().get()));
        let mut change = measure(|| {
            play(server);
            server.tick(now).unwrap();
        })
        .bytes_current;
        for (index, (client, connection)) in clients.iter_mut().enumerate() {
            while let Some(packet) = server.poll_packet_for(*connection) {
                if index == HONEST || packet.len() <= self.longest_admitted {
                    client.receive(now, packet).unwrap();
                }
            }
            client.update(now);
            while client.poll_event().is_some() {}
            while let Some(packet) = client.poll_packet() {
                change += measure(|| _ = server.receive(now, *connection, packet)).bytes_current;
            }
        }
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => {
                    assert!(server.accept(client).unwrap())
                }
                ServerEvent::Disconnected { client, reason, .. } => {
                    assert_eq!(Some(client), clients[LIAR].0.id());
                    self.ending = Some(reason);
                }
                _ => {}
            }
        }
        self.held += change;
        self.peak = self.peak.max(self.held);
    }

    #[track_caller]
    fn assert_sent_away_for(&self, offence: &str) {
        let ending = &self.ending;
        assert!(
            matches!(ending, Some(DisconnectReason::Violation(why)) if why.contains(offence)),
            "{ending:?}"
        );
    }

    #[track_caller]
    fn assert_unharmed(&mut self, sparks: &[Actor<Spark>]) {
        (0..3).for_each(|_| self.tick(|_| {}));
        let client = &self.clients[HONEST].0;
        for &spark in sparks {
            assert_eq!(client.get(spark).as_ref(), Ok(self.server.get(spark).unwrap()));
        }
    }
}

#[test]
fn a_client_that_confirms_no_despawn_is_sent_away_before_they_fill_the_server() {
    let (mut game, mut sparks) = (Game::new(), Vec::new());
    for tick in 0..200 {
        game.tick(|server| {
            // The ticks between have probes, which the liar answers.
            if tick % 4 == 0 {
                sparks.drain(..).for_each(|spark| server.despawn(spark).unwrap());
                sparks.extend((0..4000).map(|serial| server.spawn(Spark { serial }).unwrap()));
            }
        });
        if game.ending.is_some() {
            break;
        }
    }
    game.assert_sent_away_for("despawns");
    assert!(game.peak < 80_000_000, "{} bytes", game.peak);
    game.assert_unharmed(&sparks);
    assert_eq!(game.clients[HONEST].0.ids().count(), sparks.len());
}

#[test]
fn the_subobjects_that_a_client_never_confirms_do_not_pile_up() {
    let (mut game, mut sparks) = (Game::new(), Vec::new());
    let holder = game.server.spawn(Spark { serial: 0 }).unwrap();
    let mut churn = |game: &mut Game| {
        for tick in 0..600 {
            game.tick(|server| {
                if tick % 4 == 0 {
                    sparks.drain(..).for_each(|spark| server.despawn(spark).unwrap());
                    let add = |serial| server.add_subobject(holder, Spark { serial }).unwrap();
                    sparks.extend((0..50).map(add));
                }
            });
        }
        game.peak
    };
    let (early, late) = (churn(&mut game), churn(&mut game));
    assert!(late <= early + early / 20, "{early} bytes became {late}");
    assert_eq!(game.ending, None);
    game.assert_unharmed(&sparks);
}

#[test]
fn a_client_that_asks_for_answers_and_confirms_none_is_sent_away() {
    let mut game = Game::new();
    let level = Level::new(game.server.protocol(), LevelId::new(1));
    game.server.load_level(&level).unwrap();
    game.server.unload_level(level.id()).unwrap();
    for tick in 0..3000 {
        for _ in 0..if tick % 4 == 0 { 16 } else { 0 } {
            let liar = &mut game.clients[LIAR].0;
            _ = liar.load_level(&level).and_then(|()| liar.unload_level(level.id()));
        }
        game.tick(|_| {});
    }
    game.assert_sent_away_for("control messages");
    assert!(game.peak < 200_000, "{} bytes", game.peak);
}
