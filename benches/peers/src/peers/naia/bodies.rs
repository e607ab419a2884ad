//! The scenes' actor as a naia component.

// The derive makes a constructor with an argument for each property.
#![allow(clippy::too_many_arguments)]

use naia_shared::{Property, Protocol, Replicate, SignedInteger, UnsignedInteger};

use super::{Model, NewEntity, set_if_changed};
use crate::load::body::{Body, LENGTH_STEP, YAW_STEP};

#[derive(Replicate)]
pub struct Floats {
    position: Property<[f32; 3]>,
    velocity: Property<[f32; 3]>,
    yaw: Property<f32>,
    health: Property<u8>,
}

pub struct FloatBodies;

impl Model<Body> for FloatBodies {
    fn register(&self, protocol: &mut Protocol) {
        protocol.add_component::<Floats>();
    }

    fn insert(&self, &Body { position, velocity, yaw, health }: &Body, entity: &mut NewEntity) {
        entity.insert_component(Floats::new_complete(position, velocity, yaw, health));
    }

    fn write(&self, body: &Body, component: &mut dyn Replicate) -> Option<()> {
        let floats: &mut Floats = component.to_any_mut().downcast_mut()?;
        set_if_changed(&mut floats.position, body.position);
        set_if_changed(&mut floats.velocity, body.velocity);
        set_if_changed(&mut floats.yaw, body.yaw);
        set_if_changed(&mut floats.health, body.health);
        Some(())
    }

    fn read(&self, component: &dyn Replicate) -> Option<Body> {
        let Floats { position, velocity, yaw, health } = component.to_any().downcast_ref()?;
        Some(Body { position: **position, velocity: **velocity, yaw: **yaw, health: **health })
    }
}

/// Up to 5 km, which holds ten times the actors of the largest scene.
type Coordinate = SignedInteger<19>;
type Speed = SignedInteger<10>;
type Yaw = UnsignedInteger<10>;

#[derive(Replicate)]
pub struct Steps {
    x: Property<Coordinate>,
    y: Property<Coordinate>,
    z: Property<Coordinate>,
    vx: Property<Speed>,
    vy: Property<Speed>,
    vz: Property<Speed>,
    yaw: Property<Yaw>,
    health: Property<u8>,
}

fn quantise(body: &Body) -> ([Coordinate; 3], [Speed; 3], Yaw) {
    let steps = |length: f32| (length / LENGTH_STEP).round() as i32;
    let yaw = Yaw::new((body.yaw / YAW_STEP).round() as u16 % 1024);
    (body.position.map(steps).map(Coordinate::new), body.velocity.map(steps).map(Speed::new), yaw)
}

pub struct QuantisedBodies;

impl Model<Body> for QuantisedBodies {
    fn register(&self, protocol: &mut Protocol) {
        protocol.add_component::<Steps>();
    }

    fn insert(&self, body: &Body, entity: &mut NewEntity) {
        let ([x, y, z], [vx, vy, vz], yaw) = quantise(body);
        entity.insert_component(Steps::new_complete(x, y, z, vx, vy, vz, yaw, body.health));
    }

    fn write(&self, body: &Body, component: &mut dyn Replicate) -> Option<()> {
        let Steps { x, y, z, vx, vy, vz, yaw, health } = component.to_any_mut().downcast_mut()?;
        let (position, velocity, heading) = quantise(body);
        [x, y, z].into_iter().zip(position).for_each(|(axis, new)| set_if_changed(axis, new));
        [vx, vy, vz].into_iter().zip(velocity).for_each(|(axis, new)| set_if_changed(axis, new));
        set_if_changed(yaw, heading);
        set_if_changed(health, body.health);
        Some(())
    }

    fn read(&self, component: &dyn Replicate) -> Option<Body> {
        let Steps { x, y, z, vx, vy, vz, yaw, health } = component.to_any().downcast_ref()?;
        Some(Body {
            position: [x, y, z].map(|axis| axis.get() as f32 * LENGTH_STEP),
            velocity: [vx, vy, vz].map(|axis| axis.get() as f32 * LENGTH_STEP),
            yaw: yaw.get() as f32 * YAW_STEP,
            health: **health,
        })
    }
}
