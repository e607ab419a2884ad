//! Clients that come back.

use crate::game::*;

const GRACE: u64 = 5 * SECOND;

/// A player with a hero that only its owner gets, and the player's ticket.
fn playing() -> (Game, Player, Actor<Pawn>, ResumeTicket) {
    let mut game = Game::with(ServerConfig::new().resumption(ms(5000), [7; 16]));
    let ada = game.join_at(0.0);
    let hero = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).relevancy(Relevancy::OwnerOnly));
    game.settle();
    game.server_events();
    let ticket = game.client(ada).ticket().unwrap();
    (game, ada, hero, ticket)
}

fn cut_off(game: &mut Game, player: Player) {
    let connection = game.harness.connection(player.peer);
    game.server().close(connection);
}

fn come_back(game: &mut Game, ticket: ResumeTicket) -> Player {
    let config = ClientConfig::new().resume(ticket);
    let player = game.join_with(config, ConnectionConfig::new(), Conditions::new());
    game.settle();
    player
}

fn event_names(game: &mut Game) -> Vec<&'static str> {
    let word = |event| match event {
        ServerEvent::JoinRequested { resumed: true, .. } => "resumed",
        ServerEvent::JoinRequested { .. } => "joined",
        ServerEvent::Suspended { .. } => "suspended",
        ServerEvent::Disconnected { .. } => "disconnected",
        _ => "other",
    };
    game.server_events().into_iter().map(word).collect()
}

#[test]
fn a_client_that_is_back_in_time_keeps_its_id_its_actors_and_its_settings() {
    let (mut game, ada, hero, ticket) = playing();
    let [near, far, spy] = [0.0, FAR, 0.0].map(|x| game.spawn(x));
    game.hide(spy, ada, true);
    cut_off(&mut game, ada);
    game.pawn(hero).score = 1;
    game.run(GRACE - 5);
    let back = come_back(&mut game, ResumeTicket::from_bytes(&ticket.to_bytes()).unwrap());
    game.run(GRACE);

    assert_eq!((back.id, game.score(back, hero)), (ada.id, Some(1)));
    assert!(game.client(back).owns(hero));
    assert_eq!(game.has_each(back, [near, far, spy]), [true, false, false]);
    assert_eq!(event_names(&mut game), ["suspended", "resumed"]);
}

#[test]
fn a_client_that_times_out_may_come_back_too() {
    let (mut game, ada, _, ticket) = playing();
    game.set_link(ada, dead_link());
    game.run(11 * SECOND);
    assert_eq!(come_back(&mut game, ticket).id, ada.id);
    assert_eq!(event_names(&mut game), ["suspended", "resumed"]);
}

#[test]
fn a_client_that_is_back_too_late_is_a_new_client() {
    let (mut game, ada, hero, ticket) = playing();
    cut_off(&mut game, ada);
    game.run(GRACE + 1);
    let back = come_back(&mut game, ticket);

    assert!(back.id != ada.id && !game.has(back, hero));
    assert_eq!(event_names(&mut game), ["suspended", "disconnected", "joined"]);
}

#[test]
fn a_ticket_with_any_byte_changed_resumes_no_client() {
    let (mut game, ada, hero, ticket) = playing();
    for index in 0..24 {
        let mut bytes = ticket.to_bytes();
        // In the byte after the version, this names the second client to join.
        bytes[24 - index] ^= 3;
        let forger = come_back(&mut game, ResumeTicket::from_bytes(&bytes).unwrap());
        assert!(!game.has(forger, hero));
        assert_eq!(event_names(&mut game), ["joined"]);
    }
    assert_eq!(game.harness.client_id(ada.peer), Some(ada.id));
}

#[test]
fn a_ticket_takes_over_a_connection_that_still_seems_alive() {
    let (mut game, old, hero, ticket) = playing();
    let new = come_back(&mut game, ticket);
    game.pawn(hero).score = 1;
    game.run(20 * SECOND);

    assert_eq!(game.server().clients().collect::<Vec<_>>(), [old.id]);
    assert_eq!([old, new].map(|player| game.score(player, hero)), [Some(0), Some(1)]);
    assert!(game.client(old).is_closed());
    assert_eq!(event_names(&mut game), ["resumed"]);
}

#[test]
fn a_client_that_was_kicked_while_away_cannot_come_back() {
    let (mut game, ada, _, ticket) = playing();
    cut_off(&mut game, ada);
    game.server().kick(ada.id, "cheating").unwrap();
    assert_ne!(come_back(&mut game, ticket).id, ada.id);
    assert_eq!(event_names(&mut game), ["suspended", "disconnected", "joined"]);
}

#[test]
fn a_client_that_comes_back_is_told_again_what_became_of_its_level() {
    let (mut game, ada, _, ticket) = playing();
    let mut level = Level::new(&protocol(), LevelId::new(1));
    let [opened, smashed] = [(); 2].map(|()| level.place(Pawn::default()).unwrap());
    game.server().load_level(&level).unwrap();
    game.client(ada).load_level(&level).unwrap();
    game.pawn(opened).score = 1;
    game.despawn(smashed);
    game.run(SECOND);
    cut_off(&mut game, ada);

    let back = come_back(&mut game, ticket);
    game.client(back).load_level(&level).unwrap();
    game.run(SECOND);
    assert_eq!([opened, smashed].map(|door| game.score(back, door)), [Some(1), None]);
}

#[test]
fn a_stored_ticket_of_the_first_version_is_read_and_other_bytes_are_not() {
    let stored: Vec<u8> = [1, 7, 0, 0, 0, 0, 0, 0, 0].into_iter().chain(100..116).collect();
    let ticket = ResumeTicket::from_bytes(&stored).unwrap();
    assert!(format!("{ticket:?}").contains('7') && ticket.to_bytes() == stored);
    for bad in [&stored[1..], &stored[..24], &[&stored[..], &[0]].concat(), &[]] {
        assert_eq!(ResumeTicket::from_bytes(bad), None);
    }
}
