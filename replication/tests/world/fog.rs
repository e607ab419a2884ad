//! Actors that are revealed to groups.

use crate::game::*;

const RED: Group = Group::new(1);
const BLUE: Group = Group::new(2);

fn join_team(game: &mut Game, team: Group) -> Player {
    let player = game.join_over(slow_link());
    game.server().set_in_group(player.id, team, true).unwrap();
    player
}

fn red_unit(game: &mut Game) -> Actor<Pawn> {
    game.spawn_with(0.0, |unit| unit.team(RED).relevancy(Relevancy::Revealed))
}

#[test]
fn a_group_has_an_actor_while_it_is_revealed_and_so_do_its_newcomers() {
    let mut game = Game::new();
    let (red, blue) = (join_team(&mut game, RED), join_team(&mut game, BLUE));
    let (unit, spectator) = (red_unit(&mut game), game.join());
    game.settle();
    assert_eq!([red, blue, spectator].map(|player| game.has(player, unit)), [true, false, false]);

    game.server().set_revealed_to(unit, BLUE, true).unwrap();
    let newcomer = join_team(&mut game, BLUE);
    game.settle();
    assert_eq!(
        [blue, newcomer, spectator].map(|player| game.has(player, unit)),
        [true, true, false]
    );

    game.server().set_revealed_to(unit, BLUE, false).unwrap();
    game.pawn(unit).score = 1;
    game.settle();
    assert_eq!(game.events_of(blue, unit), ["spawned", "left"]);
    assert_eq!(game.score(red, unit), Some(1));
}

#[test]
fn an_actor_that_reuses_the_index_of_a_revealed_one_is_not_revealed() {
    let mut game = Game::new();
    let (blue, unit) = (join_team(&mut game, BLUE), red_unit(&mut game));
    game.server().set_revealed_to(unit, BLUE, true).unwrap();
    game.despawn(unit);
    game.run(2);
    let heir = red_unit(&mut game);
    game.settle();
    assert!(!game.has(blue, heir));
}

#[test]
fn a_despawn_under_fog_does_not_show_through_an_outage() {
    let mut game = Game::new();
    let (blue, unit) = (join_team(&mut game, BLUE), red_unit(&mut game));
    game.server().set_revealed_to(unit, BLUE, true).unwrap();
    game.settle();

    game.set_link(blue, dead_link());
    game.server().set_revealed_to(unit, BLUE, false).unwrap();
    game.run(5);
    game.despawn(unit);
    game.set_link(blue, slow_link());
    game.settle();
    assert_eq!(game.events_of(blue, unit), ["spawned", "left"]);
}

#[test]
fn an_actor_is_revealed_to_a_limited_number_of_groups() {
    let mut game = Game::new();
    let (unit, most) = (red_unit(&mut game), limits::MAX_REVEALED_TO as u64);
    let mut reveal = |group, is| game.server().set_revealed_to(unit, Group::new(group), is);
    (0..most).for_each(|group| reveal(group, true).unwrap());
    assert!(matches!(reveal(most, true), Err(Error::Limit { .. })));
    assert_eq!([reveal(0, true), reveal(0, false), reveal(most, true)], [Ok(()), Ok(()), Ok(())]);
}

#[test]
fn a_client_that_is_cut_is_not_waited_for_and_times_out() {
    let mut game = Game::new();
    let (red, unit) = (join_team(&mut game, RED), red_unit(&mut game));
    game.harness.cut(red.peer);
    game.settle();
    game.run(400);
    assert!(!game.has(red, unit));
    assert!(matches!(
        game.server_events().last(),
        Some(ServerEvent::Disconnected { reason: DisconnectReason::TimedOut, .. })
    ));
}
