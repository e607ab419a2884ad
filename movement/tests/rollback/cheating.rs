//! A client that sends any bytes as its inputs. The unit tests of the server's inputs forge their ticks.

use fastrand::Rng;

use crate::raw_player::RawPlayer;

#[test]
fn any_bytes_as_inputs_move_a_body_no_faster_than_an_honest_player_can() {
    let (mut violations, mut inputs) = (0, 0);
    for seed in 0..300 {
        let (mut player, mut random) = (RawPlayer::new(), Rng::with_seed(seed));
        for _ in 0..40 {
            // Sparse bytes are valid for longer.
            let bytes: Vec<_> = (0..random.usize(..9))
                .map(|_| random.u8(..) & random.u8(..) & random.u8(..))
                .collect();
            player.tick(random.u8(..20) > 0, &bytes);
        }
        let stats = player.stats();
        violations += u64::from(stats.violation.is_some());
        inputs += stats.on_time + stats.guessed;
    }
    assert!(violations > 10 && inputs > 1000, "{violations} violations, {inputs} inputs");
}
