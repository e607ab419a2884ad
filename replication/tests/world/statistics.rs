//! What the server can tell about a connection.

use crate::game::*;

fn after_a_busy_minute(link: Conditions) -> Traffic {
    let mut game = Game::new();
    let (ada, clock) = (game.join_over(link), game.spawn(0.0));
    game.record(ada, 60 * SECOND, |game, _| game.pawn(clock).score += 1);
    game.traffic(ada)
}

#[test]
fn the_round_trip_is_the_links() {
    for round_trip in [ms(40), ms(300)] {
        let traffic = after_a_busy_minute(Conditions::new().round_trip(round_trip));
        assert!(traffic.round_trip.unwrap().abs_diff(round_trip) < ms(5), "{traffic:?}");
        assert_eq!((traffic.loss(), traffic.saturated_ticks), (0.0, 0));
    }
}

#[test]
fn the_loss_is_the_links() {
    let loss = after_a_busy_minute(slow_link().loss(0.2)).loss();
    assert!((0.17..0.23).contains(&loss), "{loss}");
}

#[test]
fn a_short_budget_shows_as_saturated_ticks_and_then_as_starved_actors() {
    let mut game = Game::new();
    let ada = game.join();
    game.set_budget(ada, 20);
    for seed in 0..500 {
        let pawn = game.spawn(0.0);
        game.pawn(pawn).score = noise(seed);
    }
    game.run(SECOND / 2);
    assert_eq!((game.traffic(ada).saturated_ticks, game.traffic(ada).starved_actors), (15, 0));

    game.run(SECOND);
    let missing = 500 - game.client(ada).ids().count();
    assert!(missing > 0);
    assert_eq!(game.traffic(ada).starved_actors, missing);

    game.set_budget(ada, None);
    game.run(SECOND);
    assert_eq!((game.traffic(ada).saturated_ticks, game.traffic(ada).starved_actors), (45, 0));
}

#[test]
fn an_actor_that_waits_for_its_turn_is_not_starved() {
    let mut game = Game::new();
    let (ada, snail) = (game.join(), game.spawn_with(0.0, |pawn| pawn.update_rate(0.1)));
    game.record(ada, 20 * SECOND, |game, _| {
        game.pawn(snail).score += 1;
        assert_eq!((game.traffic(ada).saturated_ticks, game.traffic(ada).starved_actors), (0, 0));
    });
    assert_eq!(game.updates(ada, snail), 2);
}

#[test]
fn updates_that_a_short_budget_leaves_out_are_not_counted() {
    let mut game = Game::new();
    let (ada, pawns) = (game.join(), [(); 20].map(|()| game.spawn(0.0)));
    game.set_budget(ada, 20);
    game.record(ada, 10 * SECOND, |game, tick| {
        pawns
            .iter()
            .for_each(|&pawn| game.pawn(pawn).score = noise(tick << 8 ^ pawn.id().to_bits()));
    });

    let traffic = game.traffic(ada);
    let bits: f64 = traffic.fields.iter().map(|field| field.bits).sum();
    let each = bits / traffic.updates as f64;
    assert!((32.0..38.0).contains(&each), "{each} bits for a score of 32");
}
