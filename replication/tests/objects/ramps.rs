//! Values that time drives.

use tickwire_replication::*;

use crate::stage::*;

#[derive(Replicate, Clone)]
struct Bomb {
    fuse: Ramp,
}

#[test]
fn a_ramp_runs_on_the_client_for_no_bytes_and_a_late_joiner_finds_it_under_way() {
    let mut stage = Stage::of(Protocol::builder().actor::<Bomb>(), 1);
    let ada = stage.enter(slow());
    let lit = stage.server().next_tick();
    let bomb = stage.spawn(Bomb { fuse: Ramp::toward(lit, 1000.0, 0.0, 1000) });

    assert_eq!(stage.cost(ada, |stage| stage.run(300)), 0);
    let bob = stage.enter(slow());
    stage.catch_up();

    let truth = stage.edit(bomb).fuse.at(Tick::new(lit.get() + 400));
    assert_eq!(truth, 600.0);
    let left = 1000.0 - (stage.server().next_tick().get() - lit.get()) as f32;
    for client in [stage.client(ada), stage.client(bob)] {
        let moment = client.render_time(stage.now()).unwrap();
        let shown = client.sample_at(bomb, moment).unwrap().fuse.at(moment);
        assert!((left..left + 8.0).contains(&shown), "{shown} for {left}");
    }
}

#[test]
fn a_new_course_replaces_the_old_one_and_is_never_blended_with_it() {
    let mut stage = Stage::of(Protocol::builder().actor::<Bomb>(), 1);
    let ada = stage.enter(perfect());
    let burning = Ramp::toward(stage.server().next_tick(), 10.0, 0.0, 300);
    let bomb = stage.spawn(Bomb { fuse: burning });
    stage.catch_up();

    stage.edit(bomb).fuse = Ramp::constant(7.0);
    let cut = stage.tick();
    stage.run(2);

    let fuse = |moment: Moment| stage.client(ada).sample_at(bomb, moment).unwrap().fuse;
    assert_eq!(fuse(Moment::new(Tick::new(cut.get() - 1), 0.5)), burning);
    assert_eq!(fuse(cut.into()), Ramp::constant(7.0));
}
