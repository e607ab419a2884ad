//! A tower of boxes that rapier3d topples on the server, drawn smoothly on a client over a bad link.
//!
//! The server steps 30 times a second and the client draws 120 frames.

use std::{error::Error, time::Duration};

use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle, Vector,
};
use tickwire::{
    harness::{Conditions, Harness},
    movement::{Placement, Pose, Poses},
    prelude::*,
};

const TICK_RATE: u32 = 30;
const FRAMES_PER_TICK: u32 = 4;

/// All that there is to replicating a body.
fn placement_of(body: &RigidBody) -> Placement {
    let pose = Pose::from_components(body.translation().to_array(), body.rotation().to_array());
    let placement = Placement::body(pose, body.linvel().to_array(), body.angvel().to_array());
    if body.is_sleeping() { placement.asleep() } else { placement }
}

/// Four boxes, and one more that flies at them.
fn tower(physics: &mut PhysicsWorld) -> Vec<RigidBodyHandle> {
    physics.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(50.0, 0.1, 50.0));
    let at = |x, y| RigidBodyBuilder::dynamic().translation(Vector::new(x, y, 0.0));
    let thrown = at(-8.0, 2.0).linvel(Vector::new(12.0, 4.0, 0.5));
    let bodies = (0..4u8).map(|level| at(0.0, 0.6 + f32::from(level))).chain([thrown]);
    bodies.map(|body| physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5)).0).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let protocol = Protocol::builder().tick_rate(TICK_RATE).actor::<Placement>().build()?;
    let mut harness = Harness::new(Server::new(&protocol), 7);
    let link = Conditions::new().round_trip(Duration::from_millis(100));
    let peer = harness.join(link.jitter(Duration::from_millis(15)).loss(0.05))?;
    let client = harness.client_id(peer).ok_or("the client has left")?;

    let mut physics = PhysicsWorld::new();
    physics.integration_parameters.dt = protocol.duration_of(1).as_secs_f32();
    let mut boxes = Vec::new();
    for handle in tower(&mut physics) {
        let actor = harness.server_mut().spawn(placement_of(&physics.bodies[handle]))?;
        boxes.push((handle, actor, None::<Pose>));
    }
    if !harness.settle(100) {
        return Err("the boxes have not arrived".into());
    }

    let mut poses = Poses::<Placement>::new();
    let (mut longest_tick, mut longest_frame, mut bytes) = (0.0f64, 0.0f64, 0);
    for second in 1..=8 {
        for _ in 0..TICK_RATE {
            // The server.
            physics.step();
            for (handle, actor, ..) in &boxes {
                let body = &physics.bodies[*handle];
                harness.server_mut().set(*actor, &placement_of(body))?;
                longest_tick =
                    longest_tick.max(f64::from(body.linvel().length() / TICK_RATE as f32));
            }
            harness.tick();

            // The client.
            for frame in 0..FRAMES_PER_TICK {
                let now = harness.now() + protocol.duration_of(1) * frame / FRAMES_PER_TICK;
                poses.update(now, harness.client(peer), &())?;
                for (_, actor, last) in &mut boxes {
                    let Some(drawn) = poses.get(*actor) else { continue };
                    let before = last.replace(drawn).unwrap_or(drawn);
                    longest_frame = longest_frame.max(before.distance(&drawn));
                }
            }
        }
        let awake =
            boxes.iter().filter(|(handle, ..)| !physics.bodies[*handle].is_sleeping()).count();
        let total = harness.server().traffic(client)?.bytes;
        println!("second {second:2}: {awake} boxes awake, {} bytes", total - bytes);
        bytes = total;
    }

    println!(
        "A box moved up to {longest_tick:.2} m in a tick, and {longest_frame:.2} m in a frame."
    );
    assert!(longest_frame < longest_tick / 2.0);
    for (handle, actor, drawn) in boxes {
        let truth = placement_of(&physics.bodies[handle]).local().ok_or("a box is nowhere")?;
        assert!(harness.client(peer).get(actor)?.is_asleep());
        assert!(drawn.is_some_and(|drawn| drawn.distance(&truth) < 0.01));
    }
    Ok(())
}
