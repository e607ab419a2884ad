//! The scenes' actor as a naia component.

// The derive makes a constructor with an argument for each property.
#![allow(clippy::too_many_arguments)]

use naia_shared::{Property, Protocol, Replicate, SignedInteger, UnsignedInteger};

use super::model::{Model, NewEntity, set_if_changed};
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
type Yaw = UnsignedInteger<10>;

/// Up to 10 m/s.
type Speed = SignedInteger<10>;
/// Up to 81 m/s.
type ProjectileSpeed = SignedInteger<13>;

fn steps(length: f32) -> i32 {
    (length / LENGTH_STEP).round() as i32
}

fn yaw(body: &Body) -> Yaw {
    Yaw::new((body.yaw / YAW_STEP).round() as u16 % 1024)
}

macro_rules! quantised {
    ($component:ident, $speed:ident) => {
        #[derive(Replicate)]
        pub struct $component {
            x: Property<Coordinate>,
            y: Property<Coordinate>,
            z: Property<Coordinate>,
            vx: Property<$speed>,
            vy: Property<$speed>,
            vz: Property<$speed>,
            yaw: Property<Yaw>,
            health: Property<u8>,
        }

        impl $component {
            fn of(body: &Body) -> Self {
                let [x, y, z] = body.position.map(steps).map(Coordinate::new);
                let [vx, vy, vz] = body.velocity.map(steps).map($speed::new);
                Self::new_complete(x, y, z, vx, vy, vz, yaw(body), body.health)
            }

            fn set(&mut self, body: &Body) {
                let Self { x, y, z, vx, vy, vz, .. } = self;
                for (axis, new) in [x, y, z].into_iter().zip(body.position) {
                    set_if_changed(axis, Coordinate::new(steps(new)));
                }
                for (axis, new) in [vx, vy, vz].into_iter().zip(body.velocity) {
                    set_if_changed(axis, $speed::new(steps(new)));
                }
                set_if_changed(&mut self.yaw, yaw(body));
                set_if_changed(&mut self.health, body.health);
            }

            fn body(&self) -> Body {
                let Self { x, y, z, vx, vy, vz, yaw, health } = self;
                Body {
                    position: [x, y, z].map(|axis| axis.get() as f32 * LENGTH_STEP),
                    velocity: [vx, vy, vz].map(|axis| axis.get() as f32 * LENGTH_STEP),
                    yaw: yaw.get() as f32 * YAW_STEP,
                    health: **health,
                }
            }
        }
    };
}

quantised!(Steps, Speed);
quantised!(ProjectileSteps, ProjectileSpeed);

/// A projectile has a component of its own, so that other actors do not pay for its speed's width.
pub struct QuantisedBodies;

impl Model<Body> for QuantisedBodies {
    fn register(&self, protocol: &mut Protocol) {
        protocol.add_component::<Steps>().add_component::<ProjectileSteps>();
    }

    fn insert(&self, body: &Body, entity: &mut NewEntity) {
        // Only a projectile is moving when it spawns.
        match body.velocity == [0.0; 3] {
            true => entity.insert_component(Steps::of(body)),
            false => entity.insert_component(ProjectileSteps::of(body)),
        };
    }

    fn write(&self, body: &Body, component: &mut dyn Replicate) -> Option<()> {
        let component = component.to_any_mut();
        match component.downcast_mut::<Steps>() {
            Some(steps) => steps.set(body),
            None => component.downcast_mut::<ProjectileSteps>()?.set(body),
        }
        Some(())
    }

    fn read(&self, component: &dyn Replicate) -> Option<Body> {
        let component = component.to_any();
        let projectile = || component.downcast_ref().map(ProjectileSteps::body);
        component.downcast_ref().map(Steps::body).or_else(projectile)
    }
}
