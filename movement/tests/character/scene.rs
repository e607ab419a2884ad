//! The ready-made collision world.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use parry3d::{math, shape::SharedShape, utils::Array2};
use tickwire_movement::{Context, Simulation, character::*, collision::*};
use tickwire_replication::Tick;

use crate::rig::*;

fn cube() -> Shape {
    Shape::cuboid([0.5; 3]).unwrap()
}

/// The height at which a small ball, dropped at `x`, touches something.
fn height(world: &impl Collision, x: f64, among: Among) -> Option<f64> {
    let ball = Capsule { ends: [[x, 500.0, 0.0]; 2], radius: 0.01 };
    world.sweep(&ball, [0.0, -1000.0, 0.0], among).map(|hit| hit.contact.point[1])
}

#[test]
fn a_removed_shape_is_gone_and_its_id_names_no_other() {
    let mut scene = Scene::new();
    let first = scene.add_fixed(cube(), Pose::IDENTITY).unwrap();
    assert_eq!(height(&scene, 0.0, Among::Fixed), Some(0.5));
    scene.remove_fixed(first).unwrap();
    assert_eq!(height(&scene, 0.0, Among::Fixed), None);

    scene.add_fixed(cube(), Pose::at(UP)).unwrap();
    assert_eq!(scene.remove_fixed(first), Err(SceneError::NoSuchFixed(first)));
    assert_eq!(height(&scene, 0.0, Among::Fixed), Some(1.5));
}

#[test]
fn a_recorded_body_moves_evenly_between_its_latest_poses_and_stands_beyond_them() {
    let (mut scene, id) = (Scene::new(), BodyId::new(0));
    scene.add_recorded(id, cube(), Tick::new(0), Pose::IDENTITY).unwrap();
    for metres in (1..=300).rev() {
        scene.record(id, Tick::new(4 * metres), Pose::at([metres as f64, 0.0, 0.0])).unwrap();
    }
    for (tick, x) in [(0, 45.0), (401, 100.25), (9999, 300.0)] {
        assert_eq!(scene.pose(id, Tick::new(tick)).unwrap().position()[0], x);
        assert_eq!(height(&scene, x, Among::All(Tick::new(tick))), Some(0.5));
        assert_eq!(height(&scene, x + 1.0, Among::All(Tick::new(tick))), None);
        assert_eq!(height(&scene, x, Among::Fixed), None);
    }
}

#[test]
fn a_confined_body_is_looked_at_only_from_nearby() {
    let (mut scene, calls) = (Scene::new(), Arc::new(AtomicUsize::new(0)));
    for id in 0..1000 {
        let (calls, home) = (calls.clone(), [f64::from(id) * 3.0, 0.0, 0.0]);
        let pose = move |_| {
            calls.fetch_add(1, Ordering::Relaxed);
            Pose::at(home)
        };
        scene.add_moving(BodyId::new(id), cube(), pose).unwrap();
        scene.confine(BodyId::new(id), [home; 2]).unwrap();
    }
    assert_eq!(height(&scene, 300.4, Among::All(Tick::new(0))), Some(0.5));
    assert_eq!(calls.load(Ordering::Relaxed), 1);
}

#[test]
fn a_character_that_is_a_body_is_blocked_by_others_and_not_by_itself() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    let shape = Shape::capsule(rig.view().capsule).unwrap();
    for (id, x) in [(0, 0.0), (1, 3.0)] {
        rig.scene
            .add_recorded(BodyId::new(id), shape.clone(), Tick::new(0), Pose::at([x, 0.0, 0.0]))
            .unwrap();
    }
    for tick in (1..60).map(Tick::new) {
        let world = rig.scene.without(BodyId::new(0));
        let context = Context::new(&world as &dyn Collision, tick, rig.duration());
        rig.character.step(&mut rig.state, &run_east(), &context, &mut rig.events);
    }
    assert!(distance(rig.position(), [3.0 - 0.69, 0.0, 0.0]) < 0.006, "{:?}", rig.position());
}

#[test]
fn parrys_height_fields_compounds_and_hulls_can_be_walked_on() {
    let field = SharedShape::heightfield(Array2::new(2, 2, vec![1.0; 4]), [20.0, 1.0, 20.0].into());
    let slab = (math::Pose::translation(0.0, 0.5, 0.0), SharedShape::cuboid(9.0, 0.5, 9.0));
    let hull = parry3d::shape::Cuboid::new([9.0, 1.0, 9.0].into()).to_trimesh().0;
    let hull = SharedShape::convex_hull(&hull).unwrap();
    for shape in [field, SharedShape::compound(vec![slab]), hull, SharedShape::cylinder(1.0, 9.0)] {
        let mut scene = Scene::new();
        scene.add_fixed(Shape::from_parry031(&shape).unwrap(), Pose::IDENTITY).unwrap();
        let mut rig = Rig::new(scene, [-3.0, 1.0, 0.3]);
        rig.hold(1.0, run_east());
        assert!(
            distance(rig.position(), [2.17, 1.0, 0.3]) < 0.01,
            "{shape:?} {:?}",
            rig.position()
        );
        rig.assert_rests(east());
    }
}

#[test]
fn bad_shapes_and_misuse_are_errors_that_name_the_cause() {
    let (mut scene, [moving, recorded, absent]) = (Scene::new(), [0, 1, 2].map(BodyId::new));
    let (tick, pose) = (Tick::new(0), Pose::IDENTITY);
    scene.add_moving(moving, cube(), move |_| pose).unwrap();
    scene.add_recorded(recorded, cube(), tick, pose).unwrap();
    let errors = [
        (Shape::cuboid([1.0, -1.0, 1.0]).err(), "half extent -1"),
        (Shape::capsule(Capsule { ends: [UP; 2], radius: f64::NAN }).err(), "radius NaN"),
        (Shape::mesh(&[[f64::INFINITY; 3]], &[]).err(), "point [inf"),
        (Shape::mesh(&[UP], &[[0, 0, 7]]).err(), "triangle 0 names vertex 7"),
        (Shape::mesh(&[UP], &[[0, 0, 0]]).err(), "no triangle with an area"),
        (Shape::from_parry031(&SharedShape::halfspace(math::Vector::Y)).err(), "HalfSpace"),
        (Shape::from_parry031(&SharedShape::ball(f32::NAN)).err(), "NaN"),
        (scene.add_fixed(cube(), Pose::at([1e20; 3])).err(), "point [1e20"),
        (scene.add_recorded(moving, cube(), tick, pose).err(), "in the scene already"),
        (scene.record(moving, tick, pose).err(), "follows a function"),
        (scene.confine(recorded, [UP; 2]).err(), "is recorded"),
        (scene.remove_body(absent).err(), "BodyId(2) is not in the scene"),
    ];
    for (error, cause) in errors {
        let message = error.expect(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_step_among_thousands_of_shapes_does_not_allocate() {
    let mut scene = terrain(&[[-9.0, 0.0], [40.0, 0.0], [60.0, 5.0]]);
    for at in 0..5000 {
        let (x, z) = (f64::from(at / 50) * 2.0 + 2.0, f64::from(at % 50) * 2.0 - 50.0);
        add_block(&mut scene, [x, 0.0, z], [x + 1.0, 0.1 + f64::from(at % 7) * 0.1, z + 1.0]);
    }
    let spin = |tick: Tick| Pose::IDENTITY.turned(UP, tick.get() as f64 * 0.01);
    scene.add_moving(BodyId::new(0), Shape::cuboid([1.0, 0.1, 1.0]).unwrap(), spin).unwrap();
    let mut rig = Rig::new(scene, [0.0, 0.1, 0.0]);
    rig.events.reserve(1000);
    let counted = allocation_counter::measure(|| {
        for tick in 0..600 {
            let context =
                Context::new(&rig.scene as &dyn Collision, Tick::new(tick), rig.duration());
            let input = run_east().with_jump(tick % 100 == 99).with_crouch(tick % 70 > 60);
            rig.character.step(&mut rig.state, &input, &context, &mut rig.events);
        }
    });
    assert_eq!(counted.count_total, 0);
    assert!(rig.position()[0] > 10.0 && rig.count(CharacterEvent::Jumped) > 3);
}

#[test]
fn a_capsule_is_never_free_inside_a_shape_that_parry_measures_nor_on_its_way_in() {
    for shape in [
        SharedShape::cylinder(1.0, 1.0),
        SharedShape::cylinder(0.5, 300.0),
        SharedShape::cylinder(300.0, 0.5),
        SharedShape::cone(1.0, 1.0),
        SharedShape::round_cylinder(1.0, 1.0, 0.1),
        SharedShape::round_cuboid(1.0, 1.0, 1.0, 0.1),
        SharedShape::round_cone(1.0, 1.0, 0.1),
        SharedShape::segment([0.0, -1.0, 0.0].into(), [0.0, 1.0, 0.0].into()),
    ] {
        let mut scene = Scene::new();
        scene.add_fixed(Shape::from_parry031(&shape).unwrap(), Pose::IDENTITY).unwrap();
        // A grid has the symmetric cases, in which parry's iteration finds no direction to take.
        for at in 0..9 * 9 * 9 * 4 {
            let [x, y, z] = [at, at / 9, at / 81].map(|index| f64::from(index % 9 - 4) / 4.0);
            if shape.distance_to_local_point([x, y, z].map(|it| it as f32).into(), true) > 0.1 {
                continue;
            }
            let ends = [[x, y, z], [x, y + [0.0, 0.25, 1.0, 2.0][at as usize / 729], z]];
            let mut is_found = false;
            scene.contacts(&Capsule { ends, radius: 0.3 }, Among::Fixed, &mut |_| is_found = true);
            assert!(is_found, "{ends:?} is free in {shape:?}");

            for motion in [[400.0, 0.0, 0.0], [0.0, -400.0, 0.0], [300.0, 300.0, -300.0]] {
                let ends = ends.map(|end| [0, 1, 2].map(|axis| end[axis] - motion[axis]));
                let hit = scene.sweep(&Capsule { ends, radius: 0.3 }, motion, Among::Fixed);
                assert!(hit.is_some(), "{ends:?} enters {shape:?} by {motion:?}");
            }
        }
    }
}
