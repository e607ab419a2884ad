//! An actor's life on one connection.

use crate::game::*;

#[test]
fn a_tick_sends_only_the_last_of_its_changes_and_the_client_applies_it_on_receipt() {
    let mut game = Game::new();
    let (ada, pawn) = (game.join(), game.spawn(0.0));
    game.settle();
    let (now, connection) = (game.harness.now(), game.harness.connection(ada.peer));

    (1..=5).for_each(|score| game.pawn(pawn).score = score);
    assert_eq!(game.server().poll_packet_for(connection), None);
    game.server().tick(now).unwrap();
    let packet = game.server().poll_packet_for(connection).unwrap().to_vec();
    assert_eq!(game.score(ada, pawn), Some(0));

    game.client(ada).receive(now, &packet).unwrap();
    assert_eq!(game.score(ada, pawn), Some(5));
    assert_eq!(game.events_of(ada, pawn), ["spawned", "changed"]);
}

#[test]
fn a_client_has_what_was_spawned_and_nothing_else() {
    let mut game = Game::new();
    let ada = game.join();
    game.settle();
    assert_eq!(game.client(ada).ids().count(), 0);

    let pawn = game.spawn(0.0);
    game.run(1);
    assert_eq!(game.client(ada).ids().collect::<Vec<_>>(), [pawn.id()]);
}

#[test]
fn an_actor_that_is_despawned_at_once_or_not_replicated_is_never_sent() {
    let mut game = Game::new();
    let ada = game.join();
    let (fleeting, doomed) = (game.spawn(0.0), game.spawn(0.0));
    let local = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).relevancy(Relevancy::Never));
    game.despawn(fleeting);
    game.settle();
    game.pawn(doomed).score = 1;
    game.despawn(doomed);
    game.settle();

    assert!(game.events_of(ada, fleeting).is_empty());
    assert!(game.events_of(ada, local).is_empty());
    assert_eq!(game.events_of(ada, doomed), ["spawned", "despawned"]);
}

#[test]
fn a_channel_is_opening_then_open_then_dormant_then_closing() {
    let mut game = Game::new();
    let (ada, pawn) = (game.join_over(slow_link()), game.spawn(0.0));
    let mut states = vec![game.channel(pawn, ada)];
    game.record(ada, 3 * SECOND, |game, tick| {
        states.push(game.channel(pawn, ada));
        if tick == SECOND {
            game.configure(pawn, |pawn| pawn.dormancy(Dormancy::All));
        } else if tick == 2 * SECOND {
            game.hide(pawn, ada, true);
        }
    });
    states.dedup();

    use ChannelState::*;
    assert_eq!(states, [None, Some(Opening), Some(Open), Some(Dormant), Some(Closing), None]);
}

#[test]
fn an_actor_that_is_relevant_for_many_reasons_spawns_once_on_each_client() {
    let mut game = Game::new();
    let (ada, bob) = (game.join_over(bad_link()), game.join_over(bad_link()));
    let pawn = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).team(Group::new(1)));
    for player in [ada, bob] {
        let viewers = [Viewer::following(pawn), Viewer::at([1.0, 0.0])];
        game.server().set_viewers(player.id, &viewers).unwrap();
        game.server().set_in_group(player.id, Group::new(1), true).unwrap();
    }
    game.run(3 * SECOND);

    assert_eq!(game.events_of(ada, pawn), ["spawned"]);
    assert_eq!(game.events_of(bob, pawn), ["spawned"]);
}
