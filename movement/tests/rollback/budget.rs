//! A short budget shrinks the predicted set, and never mixes its ticks.

use fastrand::Rng;
use tickwire_replication::*;

use crate::{rig::*, rink::*};

/// A player among discs that the server steers, with a new input in each tick.
fn play(rig: &mut Rig, discs: &[Actor<Disc>], ticks: u64, random: &mut Rng) -> usize {
    let mut most_bytes = 0;
    for _ in 0..ticks {
        for &disc in discs {
            let input = Controls::toward(random.f64() - 0.5, random.f64() - 0.5);
            rig.bodies.set_input(rig.harness.server(), disc, input).unwrap();
        }
        rig.run(1, |_, _| Controls::toward(0.0, random.f64() - 0.5));
        most_bytes =
            most_bytes.max(rig.harness.sent_to(rig.players[0].peer).map(<[u8]>::len).sum());
    }
    most_bytes
}

#[test]
fn the_set_shrinks_to_the_budget_the_others_are_not_starved_and_it_grows_again() {
    for (budget, sizes) in [(18, 1..2), (40, 2..8), (80, 6..15)] {
        let (mut rig, mut random) = (Rig::new(1), Rng::with_seed(1));
        rig.join_in(link(100).loss(0.02), Disc::at(-8.0, 0.0));
        let discs: Vec<_> = (0..30)
            .map(|index| {
                rig.spawn(Disc::at(f64::from(index % 6) * 3.0, f64::from(index / 6) * 3.0))
            })
            .collect();
        let id = rig.players[0].id;
        play(&mut rig, &discs, 60, &mut random);
        rig.server().set_budget(id, budget).unwrap();
        play(&mut rig, &discs, 240, &mut random);
        let held = |rig: &Rig| {
            Vec::from_iter(
                discs
                    .iter()
                    .map(|&disc| rig.harness.client(rig.players[0].peer).get(disc).unwrap()),
            )
        };
        let (mut ahead, before) = (Vec::new(), held(&rig));
        for _ in 0..300 {
            assert!(play(&mut rig, &discs, 1, &mut random) <= budget);
            ahead.push(rig.stats(0).ticks_ahead);
        }
        ahead.sort_unstable();
        let size = rig.players[0].rollback.bodies().len();
        assert!(
            sizes.contains(&size) && ahead[270] < 25,
            "{size} bodies on {budget} bytes, {ahead:?}"
        );
        let starved = before.iter().zip(held(&rig)).filter(|(old, new)| *old == new).count();
        assert_eq!(starved, 0, "on {budget} bytes");

        rig.server().set_budget(id, 2000).unwrap();
        play(&mut rig, &discs, 150, &mut random);
        assert_eq!(rig.players[0].rollback.bodies().len(), 16);
    }
}

/// Any mix of ticks would differ from the prediction, since all the discs move and none can be mispredicted.
#[test]
fn no_budget_and_no_loss_mixes_ticks() {
    for (budget, packet_size) in [(30, 1200), (2000, 40)] {
        let mut rig = Rig::new(2);
        let index = rig.join(link(0));
        let peer = rig.harness.join_with(
            ClientConfig::new(),
            ConnectionConfig::new().budget(budget).packet_size(packet_size),
            link(100).loss(0.1),
        );
        rig.players[index].peer = peer.unwrap();
        rig.players[index].id = rig.harness.client_id(rig.players[index].peer).unwrap();
        let own = rig.spawn(Disc::default());
        rig.possess(index, own);
        for row in 1..16 {
            let kind = Kind::Rider(own.id());
            rig.spawn(Disc {
                kind,
                velocity: [0.0123 * f64::from(row), 0.0371],
                ..Disc::at(0.0, 2.0)
            });
        }
        let (mut size, mut resizes) = (0, 0);
        for _ in 0..900 {
            rig.idle(1);
            let members: Vec<_> =
                rig.players[index].rollback.bodies().iter().map(|it| it.key()).collect();
            resizes += u64::from(std::mem::replace(&mut size, members.len()) != members.len());
        }
        let stats = rig.stats(index);
        assert!(
            size > 1 && stats.replays < resizes && stats.ticks > 800,
            "{stats:?} with {resizes} changes of the set"
        );
    }
}
