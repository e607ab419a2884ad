//! Who goes first when the budget is short.

use crate::game::*;

const BUDGET: usize = 40;
const RULES: [Priority; 2] = [Priority::Error, Priority::Age];

/// A player at the origin who faces along x, with a crowd that wants several times the budget.
struct Crowded {
    game: Game,
    ada: Player,
    crowd: Vec<Actor<Pawn>>,
}

impl Crowded {
    fn new(rule: Priority) -> Self {
        let mut game = Game::with(ServerConfig::new().priority(rule));
        let ada = game.join();
        game.server().set_viewers(ada.id, &[Viewer::at([0.0; 3]).facing([1.0, 0.0])]).unwrap();
        let crowd = (0..40).map(|_| game.spawn(50.0)).collect();
        Self { game, ada, crowd }
    }

    /// Changes the crowd and `pawns` in every tick, and counts the updates of each of `pawns`.
    fn count_updates<const N: usize>(&mut self, pawns: [Actor<Pawn>; N], ticks: u64) -> [usize; N] {
        self.game.settle();
        self.game.set_budget(self.ada, BUDGET);
        let sent = self.game.record(self.ada, ticks, |game, _| {
            self.crowd.iter().chain(&pawns).for_each(|&pawn| change(game, pawn));
        });
        assert!(sent.iter().all(|bytes| bytes.len() <= BUDGET));
        pawns.map(|pawn| self.game.updates(self.ada, pawn))
    }
}

fn change(game: &mut Game, pawn: Actor<Pawn>) {
    let tick = game.server().next_tick().get();
    game.pawn(pawn).score = noise((tick << 32) ^ pawn.id().to_bits());
}

#[test]
fn the_near_the_seen_and_the_controlled_are_sent_more_often() {
    for rule in RULES {
        let mut crowded = Crowded::new(rule);
        let controlled = crowded.game.spawn_with(60.0, |pawn| pawn.autonomous(true));
        let [ahead, far, behind] = [60.0, 140.0, -140.0].map(|x| crowded.game.spawn(x));
        let counts = crowded.count_updates([controlled, ahead, far, behind], 20 * SECOND);
        assert!(
            counts.is_sorted_by(|a, b| a >= b) && 2 * counts[0] > 3 * counts[1],
            "{rule:?}: {counts:?}"
        );
        assert!(counts[1] > 2 * counts[2], "{rule:?}: {counts:?}");
    }
}

#[test]
fn an_actor_that_is_sent_relative_to_something_still_counts_by_its_distance_and_its_error() {
    #[derive(Replicate, Clone)]
    struct Rider {
        #[wire(position, to = nobody)]
        in_world: [f32; 2],
        #[wire(step = 0.001, rate = velocity)]
        on_deck: [f32; 2],
        #[wire(step = 1)]
        velocity: [f32; 2],
    }
    let mut harness = harness::Harness::new(
        Server::new(&Protocol::builder().actor::<Rider>().build().unwrap()),
        1,
    );
    let peer = harness
        .join_with(
            ClientConfig::new(),
            ConnectionConfig::new().budget(12),
            harness::Conditions::new(),
        )
        .unwrap();
    let client = harness.client_id(peer).unwrap();
    harness.server_mut().set_viewers(client, &[Viewer::at([0.0; 2])]).unwrap();
    // By distance, and by how far each lurches.
    let kinds = [(1.0, 10.0), (140.0, 10.0), (1.0, 0.1)];
    let riders: Vec<_> = kinds
        .repeat(4)
        .into_iter()
        .map(|(x, lurch)| {
            (
                harness
                    .server_mut()
                    .spawn(Rider { in_world: [x, 0.0], on_deck: [0.0; 2], velocity: [0.0; 2] })
                    .unwrap(),
                lurch,
            )
        })
        .collect();
    let mut counts = [0; 3];
    for tick in 0..600 {
        for &(rider, lurch) in &riders {
            harness.server_mut().get_mut(rider).unwrap().on_deck[0] =
                (noise(tick << 8 ^ rider.id().to_bits()) % 100) as f32 * lurch / 100.0;
        }
        harness.tick();
        while let Some(event) = harness.client_mut(peer).poll_event() {
            if let ClientEvent::Changed { id, .. } = event {
                counts[riders.iter().position(|(rider, _)| rider.id() == id).unwrap() % 3] += 1;
            }
        }
    }
    assert!(counts[0] > 2 * counts[1] && counts[0] > 2 * counts[2], "{counts:?}");
}

#[test]
fn by_age_an_actors_share_follows_its_priority_or_its_owners() {
    let mut crowded = Crowded::new(Priority::Age);
    let [plain, king] =
        [0.5, 1.5].map(|weight| crowded.game.spawn_with(50.0, |pawn| pawn.priority(weight)));
    let crown =
        crowded.game.spawn_with(-FAR, |pawn| pawn.owner(king).relevancy(Relevancy::LikeOwner));
    let [plain, king, crown] =
        crowded.count_updates([plain, king, crown], 20 * SECOND).map(|count| count as f64);

    assert!((2.4..3.6).contains(&(king / plain)), "{king} against {plain}");
    assert!((0.9..1.1).contains(&(crown / king)), "{crown} against {king}");
}

#[test]
fn by_error_the_bytes_go_to_the_actor_that_is_most_wrong_and_by_age_they_do_not() {
    let [by_error, by_age] = RULES.map(|rule| {
        let Crowded { mut game, ada, crowd } = Crowded::new(rule);
        let [dancer, fidget] = [50.0; 2].map(|x| game.spawn(x));
        game.settle();
        game.set_budget(ada, BUDGET * 3 / 4);
        game.record(ada, 10 * SECOND, |game, tick| {
            crowd.iter().for_each(|&pawn| change(game, pawn));
            game.pawn(dancer).position[1] = (noise(tick) % 160) as f32 / 8.0;
            game.pawn(fidget).position[1] = tick as f32 / 64.0;
            change(game, fidget);
        });
        game.updates(ada, dancer) as f64 / game.updates(ada, fidget) as f64
    });
    assert!(by_error > 3.0 && (0.8..1.25).contains(&by_age), "{by_error} and {by_age}");
}

#[test]
fn even_the_least_of_actors_is_sent_every_few_seconds() {
    for rule in RULES {
        let mut crowded = Crowded::new(rule);
        let moth = crowded.game.spawn_with(-140.0, |pawn| pawn.priority(1e-6));
        let [count] = crowded.count_updates([moth], 10 * SECOND);
        assert!((3..=6).contains(&count), "{rule:?}: {count}");
    }
}

#[test]
fn what_a_full_tick_leaves_out_follows_in_the_next_ticks_unless_it_is_no_longer_relevant() {
    let Crowded { mut game, ada, crowd } = Crowded::new(Priority::Error);
    let passer_by = game.spawn(-140.0);
    crowd.iter().for_each(|&pawn| change(&mut game, pawn));
    game.set_budget(ada, BUDGET);
    game.run(1);
    game.pawn(passer_by).position[0] = -FAR;

    let mut count = game.client(ada).ids().count();
    assert!((1..10).contains(&count));
    while count < crowd.len() {
        game.run(1);
        let before = std::mem::replace(&mut count, game.client(ada).ids().count());
        assert!(count > before, "a tick was wasted");
    }
    game.settle();
    assert!(game.events_of(ada, passer_by).is_empty());
}

#[test]
fn spawns_that_find_no_room_are_spread_over_ticks_and_updates_go_on() {
    let Crowded { mut game, ada, crowd } = Crowded::new(Priority::Error);
    game.settle();
    game.set_budget(ada, BUDGET);
    let wave: Vec<_> = (0..100).map(|_| game.spawn(50.0)).collect();
    wave.iter().for_each(|&pawn| change(&mut game, pawn));
    let arrived = |game: &Game| wave.iter().filter(|&&pawn| game.has(ada, pawn)).count();
    let mut counts = Vec::new();
    game.record(ada, 3 * SECOND, |game, _| {
        crowd.iter().for_each(|&pawn| change(game, pawn));
        counts.push(arrived(game));
    });

    assert_eq!(arrived(&game), wave.len());
    assert!(counts.windows(2).all(|pair| pair[1] - pair[0] < 10));
    assert!(crowd.iter().all(|&pawn| game.updates(ada, pawn) >= 5));
}

#[test]
fn a_budget_that_changes_holds_from_the_next_tick() {
    let Crowded { mut game, ada, crowd } = Crowded::new(Priority::Error);
    for (budget, expected) in
        [(Some(100), 80..=100), (Some(20), 10..=20), (None, 150..=400), (Some(60), 40..=60)]
    {
        game.set_budget(ada, budget);
        let sent =
            game.record(ada, SECOND, |game, _| crowd.iter().for_each(|&pawn| change(game, pawn)));
        let sizes: Vec<_> = sent.iter().map(Vec::len).collect();
        assert!(sizes.iter().all(|size| size <= expected.end()), "{budget:?}: {sizes:?}");
        assert!(expected.contains(&(sent.concat().len() / sent.len())), "{budget:?}: {sizes:?}");
    }
}

#[test]
fn the_least_of_new_actors_arrives_though_greater_ones_never_stop_spawning() {
    let Crowded { mut game, ada, .. } = Crowded::new(Priority::Error);
    game.settle();
    game.set_budget(ada, BUDGET);
    let moth = game.spawn(-140.0);
    let mut sparks = std::collections::VecDeque::new();
    game.record(ada, 20 * SECOND, |game, _| {
        for _ in 0..10 {
            sparks.push_back(game.spawn(10.0));
            change(game, sparks[sparks.len() - 1]);
        }
        sparks.drain(..sparks.len().saturating_sub(300)).for_each(|spark| game.despawn(spark));
    });
    assert!(game.has(ada, moth));
}
