//! Converts a Rocket League replay: a row for each rigid body state that the game sent.

use std::collections::HashMap;

use anyhow::{Context, Result};
use boxcars::{Attribute, Frame, ParserBuilder, Quaternion, RigidBody, Vector3f};

use crate::trace::{Column, Row, Trace};

/// The decimal places keep the precision that the game sends.
#[rustfmt::skip]
const COLUMNS: &[Column] = &[
    ("x", 2), ("y", 2), ("z", 2),
    ("vx", 2), ("vy", 2), ("vz", 2),
    ("qx", 6), ("qy", 6), ("qz", 6), ("qw", 6),
    ("wx", 4), ("wy", 4), ("wz", 4),
];

/// boxcars gives an angular velocity in hundredths of a radian per second.
const SPIN_UNIT: f64 = 0.01;

/// Converts the bytes of a `.replay` file. Each network frame becomes a tick.
pub fn convert(file: &[u8]) -> Result<Trace> {
    let replay = ParserBuilder::new(file).must_parse_network_data().parse()?;
    let network = replay.network_frames.context("the replay has no network frames")?;
    from_frames(&network.frames)
}

fn from_frames(frames: &[Frame]) -> Result<Trace> {
    // The game reuses the id of a deleted actor, so each life of an actor gets an id of its own.
    // These ids rise in the order of the spawns.
    let mut living = HashMap::new();
    let mut next_id = 0;
    let mut rows = Vec::new();
    for (tick, frame) in frames.iter().enumerate() {
        for actor in &frame.deleted_actors {
            living.remove(actor);
        }
        // A key frame announces the living actors again, and they keep their ids.
        for actor in &frame.new_actors {
            living.entry(actor.actor_id).or_insert(next_id);
            next_id += 1;
        }
        for update in &frame.updated_actors {
            if let Attribute::RigidBody(body) = &update.attribute {
                let actor = update.actor_id;
                let id = *living.get(&actor).with_context(|| {
                    format!("frame {tick} moves actor {actor}, which does not exist")
                })?;
                rows.push(Row { tick, id, values: values(body) });
            }
        }
    }
    Ok(Trace::new(COLUMNS, rows))
}

fn values(body: &RigidBody) -> Vec<f64> {
    let axes = |Vector3f { x, y, z }| [x, y, z].map(f64::from);
    let Quaternion { x, y, z, w } = body.rotation;
    let rotation = [x, y, z, w].map(f64::from);
    // A sleeping body is sent without velocities.
    let velocity = body.linear_velocity.map_or([0.0; 3], axes);
    let spin = body.angular_velocity.map_or([0.0; 3], axes).map(|axis| axis * SPIN_UNIT);
    [&axes(body.location)[..], &velocity, &rotation, &spin].concat()
}

#[cfg(test)]
mod tests {
    use boxcars::{ActorId, NewActor, ObjectId, StreamId, Trajectory, UpdatedAttribute};

    use super::*;

    const ASLEEP: RigidBody = RigidBody {
        sleeping: true,
        location: Vector3f { x: 1.0, y: -2.5, z: 17.01 },
        rotation: Quaternion { x: 0.0, y: 0.6, z: 0.0, w: -0.8 },
        linear_velocity: None,
        angular_velocity: None,
    };

    /// A frame that announces the actors `new`, and gives `actor` an attribute.
    fn frame(new: &[i32], actor: i32, attribute: Attribute) -> Frame {
        let (actor_id, stream_id, object_id) = (ActorId(actor), StreamId(0), ObjectId(0));
        let new_actors = new.iter().map(|&id| NewActor {
            actor_id: ActorId(id),
            name_id: None,
            object_id,
            initial_trajectory: Trajectory { location: None, rotation: None },
        });
        Frame {
            time: 0.0,
            delta: 0.0,
            new_actors: new_actors.collect(),
            deleted_actors: Vec::new(),
            updated_actors: vec![UpdatedAttribute { actor_id, stream_id, object_id, attribute }],
        }
    }

    fn sleep(new: &[i32], actor: i32) -> Frame {
        frame(new, actor, Attribute::RigidBody(ASLEEP))
    }

    fn ticks_and_ids(frames: &[Frame]) -> Vec<(usize, usize)> {
        from_frames(frames).unwrap().rows.iter().map(|row| (row.tick, row.id)).collect()
    }

    #[test]
    fn spin_is_in_radians_and_a_sleeping_body_has_no_velocity() {
        let moving = RigidBody {
            sleeping: false,
            linear_velocity: Some(Vector3f { x: 2300.0, y: 0.01, z: -4.0 }),
            angular_velocity: Some(Vector3f { x: 550.0, y: -0.01, z: 0.0 }),
            ..ASLEEP
        };
        let frames = [frame(&[5], 5, Attribute::RigidBody(moving)), sleep(&[], 5)];
        assert_eq!(
            from_frames(&frames).unwrap().to_csv(),
            "tick,id,x,y,z,vx,vy,vz,qx,qy,qz,qw,wx,wy,wz\n\
             0,0,1,-2.5,17.01,2300,0.01,-4,0,0.6,0,-0.8,5.5,-0.0001,0\n\
             1,0,1,-2.5,17.01,0,0,0,0,0.6,0,-0.8,0,0,0\n"
        );
    }

    #[test]
    fn a_frame_without_a_rigid_body_is_a_tick_without_rows() {
        let frames = [sleep(&[5], 5), frame(&[], 5, Attribute::Boolean(true)), sleep(&[], 5)];
        assert_eq!(ticks_and_ids(&frames), [(0, 0), (2, 0)]);
    }

    #[test]
    fn bodies_that_appear_together_are_numbered_in_the_order_of_their_spawns() {
        let mut both = sleep(&[7, 6, 5], 5);
        both.updated_actors.extend(sleep(&[], 7).updated_actors);
        assert_eq!(ticks_and_ids(&[both, sleep(&[], 7)]), [(0, 0), (0, 1), (1, 0)]);
    }

    #[test]
    fn an_actor_id_that_is_reused_is_a_new_entity() {
        let reused = Frame { deleted_actors: vec![ActorId(5)], ..sleep(&[5], 5) };
        assert_eq!(ticks_and_ids(&[sleep(&[5], 5), reused]), [(0, 0), (1, 1)]);
    }

    #[test]
    fn an_actor_that_a_key_frame_announces_again_stays_one_entity() {
        assert_eq!(ticks_and_ids(&[sleep(&[5], 5), sleep(&[5], 5)]), [(0, 0), (1, 0)]);
    }

    #[test]
    fn a_body_that_was_never_spawned_is_refused() {
        let error = from_frames(&[sleep(&[5], 6)]).err().unwrap();
        assert_eq!(error.to_string(), "frame 0 moves actor 6, which does not exist");
    }
}
