//! Joining a world that takes many seconds to send.

use crate::game::*;

/// Lets a player into the world with a hero who changes in every tick, until it has `count` other
/// actors. Returns the player, and those actors in the order of their arrival.
fn stream_in(game: &mut Game, budget: usize, count: usize) -> (Player, Vec<NetId>) {
    let ada =
        game.join_with(ClientConfig::new(), ConnectionConfig::new().budget(budget), slow_link());
    let hero = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).autonomous(true));
    game.server().set_viewers(ada.id, &[Viewer::following(hero)]).unwrap();
    let mut arrivals = Vec::new();
    for tick in 1..=60 * SECOND as u32 {
        let sent = game.record(ada, 1, |game, _| game.pawn(hero).score = tick);
        assert!(sent[0].len() <= budget);
        let lag = tick - game.score(ada, hero).unwrap_or(0);
        assert!(lag <= 5, "the hero is {lag} ticks behind at tick {tick}");
        while let Some(event) = game.client(ada).poll_event() {
            if let ClientEvent::Spawned { id, .. } = event {
                arrivals.extend((id != hero.id()).then_some(id));
            }
        }
        if arrivals.len() == count {
            assert!(u64::from(tick) > 2 * SECOND, "the budget was not short");
            return (ada, arrivals);
        }
    }
    panic!("only {} actors arrived", arrivals.len());
}

#[test]
fn fifty_thousand_actors_stream_in_nearest_first_while_the_players_own_keeps_updating() {
    let mut game = Game::new();
    for index in 0..50_000 {
        game.spawn((noise(index) % 1160) as f32 / 8.0);
    }
    let (ada, arrivals) = stream_in(&mut game, 1200, 50_000);

    let client = game.client(ada);
    let distances: Vec<_> =
        arrivals.iter().map(|&id| client.get::<Pawn>(id).unwrap().position[0]).collect();
    // Those that left before the player had a viewer are in no order.
    let fifths = distances[2000..].chunks(9600).map(|fifth| {
        fifth.iter().fold((f32::MAX, 0.0_f32), |(least, most), &x| (least.min(x), most.max(x)))
    });
    let fifths: Vec<_> = fifths.collect();
    assert!(fifths.is_sorted_by(|near, far| near.1 <= far.0 + 10.0), "{fifths:?}");
}

#[test]
fn ten_megabytes_stream_in_most_important_first_while_the_players_own_actor_keeps_updating() {
    let mut game = Game::new();
    let charts: Vec<_> = (0..20_000)
        .map(|index| {
            let weight = if index % 100 == 99 { 10.0 } else { 1.0 };
            game.server().spawn_with(Chart::random(index), |chart| chart.priority(weight)).unwrap()
        })
        .collect();
    let (ada, arrivals) = stream_in(&mut game, 24_000, charts.len());

    assert!(game.traffic(ada).bytes > 10_000_000);
    assert!(charts.iter().skip(99).step_by(100).all(|chart| arrivals[..250].contains(&chart.id())));
    for (seed, &chart) in (0..).zip(&charts) {
        assert_eq!(game.client(ada).get(chart), Ok(Chart::random(seed)));
    }
}

#[test]
fn actors_larger_than_the_budget_stream_in_while_the_players_own_keeps_updating() {
    let mut game = Game::new();
    for seed in 0..20 {
        game.server().spawn(Chart::random(seed)).unwrap();
    }
    stream_in(&mut game, 100, 20);
}

#[test]
fn a_busy_actor_does_not_keep_one_larger_than_the_budget_from_arriving() {
    for budget in limits::MIN_BUDGET..40 {
        let mut game = Game::seeded(ServerConfig::new(), budget as u64);
        let (ada, clock) = (game.join_over(bad_link()), game.spawn(0.0));
        game.settle();
        game.set_budget(ada, budget);
        let chart = game.server().spawn(Chart::random(1)).unwrap();
        let sent = game.record(ada, 30 * SECOND, |game, _| game.pawn(clock).score += 1);

        assert!(sent.iter().all(|bytes| bytes.len() <= budget));
        assert_eq!(game.client(ada).get(chart), Ok(Chart::random(1)), "{budget}");
        game.settle();
        assert_eq!(game.score(ada, clock), Some(900));
    }
}
