//! Values that time drives.

use tickwire_replication::*;

use crate::rig::*;

#[derive(Replicate, Clone)]
struct Bomb {
    fuse: Ramp,
}

#[test]
fn a_ramp_runs_on_the_client_for_no_bytes_and_a_late_joiner_finds_it_under_way() {
    let mut rig = Rig::of(Protocol::builder().actor::<Bomb>(), 1);
    let ada = rig.add_client(slow());
    let lit = rig.server().next_tick();
    let bomb = rig.spawn(Bomb { fuse: Ramp::toward(lit, 1000.0, 0.0, 1000) });

    assert_eq!(rig.cost(ada, |rig| rig.run(300)), 0);
    let bob = rig.add_client(slow());
    rig.catch_up();

    let truth = rig.edit(bomb).fuse.at(Tick::new(lit.get() + 400));
    assert_eq!(truth, 600.0);
    let left = 1000.0 - (rig.server().next_tick().get() - lit.get()) as f32;
    for client in [rig.client(ada), rig.client(bob)] {
        let moment = client.render_time(rig.now()).unwrap();
        let shown = client.sample_at(bomb, moment).unwrap().fuse.at(moment);
        assert!((left..left + 8.0).contains(&shown), "{shown} for {left}");
    }
}

#[test]
fn a_new_ramp_replaces_the_old_one_and_is_never_blended_with_it() {
    let mut rig = Rig::of(Protocol::builder().actor::<Bomb>(), 1);
    let ada = rig.add_client(perfect());
    let burning = Ramp::toward(rig.server().next_tick(), 10.0, 0.0, 300);
    let bomb = rig.spawn(Bomb { fuse: burning });
    rig.catch_up();

    rig.edit(bomb).fuse = Ramp::constant(7.0);
    let cut = rig.tick();
    rig.run(2);

    let fuse = |moment: Moment| rig.client(ada).sample_at(bomb, moment).unwrap().fuse;
    assert_eq!(fuse(Moment::new(Tick::new(cut.get() - 1), 0.5)), burning);
    assert_eq!(fuse(cut.into()), Ramp::constant(7.0));
}
