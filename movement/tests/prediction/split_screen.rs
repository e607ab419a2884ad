//! Several local players on one connection.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

struct LocalPlayer {
    move_server: MoveServer<Cart>,
    predictor: Predictor<Cart>,
    pawn: NetId,
}

struct SplitScreen {
    harness: Harness,
    peer: Peer,
    players: Vec<LocalPlayer>,
}

impl SplitScreen {
    fn new(count: usize, link: Conditions) -> Self {
        let movements: Vec<_> = (0..count).map(|n| honest().name(format!("player {n}"))).collect();
        let protocol = movements.iter().fold(builder(), |types, it| it.register(types));
        let protocol = protocol.build().unwrap();
        let mut harness = Harness::new(Server::new(&protocol), 1);
        let peer = harness.join(link).unwrap();
        let (client, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
        let seat = |movement| {
            let pawn = server.spawn(Pawn).unwrap().id();
            let mut move_server = MoveServer::new(movement, &protocol).unwrap();
            move_server.insert(server, pawn, CartState::default(), client).unwrap();
            LocalPlayer {
                move_server,
                predictor: Predictor::new(movement, &protocol).unwrap(),
                pawn,
            }
        };
        let players = movements.iter().map(seat).collect();
        let mut screen = Self { harness, peer, players };
        (0..2 * RATE).for_each(|_| screen.tick(|_| Controls::default()));
        screen
    }

    fn run_moves(&mut self, input: impl Fn(usize) -> Controls) {
        let now = self.harness.now();
        for (n, player) in self.players.iter_mut().enumerate() {
            let client = self.harness.client_mut(self.peer);
            player.predictor.update(now, client, &OPEN, |_| input(n)).unwrap();
            player.move_server.update(now, self.harness.server_mut(), &OPEN).unwrap();
        }
    }

    fn publish_and_send(&mut self) {
        for player in &self.players {
            honest().simulation().publish(&player.move_server, self.harness.server_mut(), &OPEN);
        }
        self.harness.tick();
    }

    fn tick(&mut self, input: impl Fn(usize) -> Controls) {
        self.run_moves(input);
        self.publish_and_send();
    }
}

#[test]
fn one_simulation_type_serves_every_local_player() {
    for count in [2, 4, 16] {
        let mut screen = SplitScreen::new(count, jittery().loss(0.05));
        let throttle = |n: usize| (n + 1) as f64 / 20.0;
        (0..3 * RATE).for_each(|_| screen.tick(|n| Controls { throttle: throttle(n), ..FORWARD }));
        (0..2 * RATE).for_each(|_| screen.tick(|_| Controls::default()));
        for (n, LocalPlayer { move_server, predictor, pawn }) in screen.players.iter().enumerate() {
            let state = move_server.state(*pawn).unwrap();
            assert_eq!((predictor.actor(), predictor.state()), (Some(*pawn), Some(state)));
            assert!((state.position[0] - 3.0 * TOP_SPEED * throttle(n)).abs() < 0.1, "{state:?}");
            assert_eq!(predictor.stats().corrections, 0);
        }
    }
}

#[test]
fn each_local_players_shot_is_rewound_to_its_own_frame_also_at_the_other_local_player() {
    let mut screen = SplitScreen::new(2, distant());
    let (client, server) =
        (screen.harness.client_id(screen.peer).unwrap(), screen.harness.server_mut());
    let (bot, host) = (server.spawn(Pawn).unwrap(), &mut screen.players[0].move_server);
    host.insert(server, bot, CartState::default(), Controller::Server).unwrap();
    host.set_input(bot, FORWARD).unwrap();
    let placement = |id: NetId| server.subobject::<Placement>(id).unwrap();
    let (bot, pawns) = (placement(bot.id()), [0, 1].map(|n| placement(screen.players[n].pawn)));
    (0..RATE).for_each(|_| screen.tick(|_| FORWARD));

    let (mut proxy, mut aimed, mut hits) = (Proxy::new(bot), [Vec::new(), Vec::new()], [0, 0]);
    for tick in 0..5 * RATE {
        let fires = |n: usize| tick < 4 * RATE && tick % 12 == 5 * n as u64;
        screen.run_moves(|n| Controls { toot: fires(n), ..FORWARD });
        let now = screen.harness.now();
        let drawn = proxy.update(now, screen.harness.client(screen.peer), &()).unwrap().unwrap();
        for n in [0, 1] {
            let neighbour = screen.players[1 - n].predictor.drawn(now).unwrap();
            aimed[n].extend(fires(n).then_some([drawn.drawn, neighbour]));
            while let Some(shot) = screen.players[n].move_server.poll_event() {
                let (server, frame) = (screen.harness.server(), shot.frame.unwrap());
                let seen = |target| rewind_pose(server, client, target, frame, &(), shot.tick);
                let [at_bot, at_neighbour] = aimed[n].remove(0);
                assert!(seen(bot).unwrap().unwrap().distance(&at_bot) < 0.02);
                assert!(seen(pawns[1 - n]).unwrap().unwrap().distance(&at_neighbour) < 0.11);
                hits[n] += 1;
            }
        }
        screen.publish_and_send();
    }
    assert_eq!(hits, [20, 20]);
}

#[test]
fn a_second_predictor_or_move_server_of_one_movement_is_refused() {
    let mut rig = rig(honest(), distant());
    let (now, protocol) = (rig.now(), rig.harness.server().protocol().clone());
    let mut predictor = Predictor::new(&honest(), &protocol).unwrap();
    let on_client = predictor.update(now, rig.harness.client_mut(rig.peer), &OPEN, |_| FORWARD);
    let mut move_server = MoveServer::new(&honest(), &protocol).unwrap();
    let on_server = move_server.update(now, rig.harness.server_mut(), &OPEN);
    for refused in [on_client, on_server] {
        assert!(refused.unwrap_err().to_string().contains("another `name`"));
    }
    rig.hold(&FORWARD, RATE);
    rig.assert_converges();
    assert_eq!(rig.corrections(), 0);
}

#[test]
fn a_predictor_or_a_move_server_takes_over_from_one_that_was_dropped() {
    let mut rig = rig(honest(), distant());
    let protocol = rig.harness.server().protocol().clone();
    rig.hold(&FORWARD, RATE);
    rig.predictor = Predictor::new(&honest(), &protocol).unwrap();
    rig.hold(&FORWARD, RATE);
    assert_eq!(rig.predicted().velocity[0], TOP_SPEED);

    rig.move_server = MoveServer::new(&honest(), &protocol).unwrap();
    let start = CartState { position: [-100.0, 0.0], ..CartState::default() };
    rig.move_server.insert(rig.harness.server_mut(), rig.pawn, start, rig.client).unwrap();
    rig.hold(&FORWARD, RATE);
    rig.assert_converges();
    assert!((-97.0..-93.0).contains(&rig.server_state().position[0]), "{:?}", rig.server_state());
}
