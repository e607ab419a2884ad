//! The scenes' actor as one component, since the server visits every component for every client.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Model;
use crate::load::body::{Body, LENGTH_STEP, YAW_STEP};

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Floats {
    position: [f32; 3],
    velocity: [f32; 3],
    yaw: f32,
    health: u8,
}

/// postcard writes these as varints.
#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Steps {
    position: [i32; 3],
    velocity: [i32; 3],
    yaw: u16,
    health: u8,
}

impl From<&Body> for Floats {
    fn from(&Body { position, velocity, yaw, health }: &Body) -> Self {
        Self { position, velocity, yaw, health }
    }
}

impl From<&Floats> for Body {
    fn from(&Floats { position, velocity, yaw, health }: &Floats) -> Self {
        Self { position, velocity, yaw, health }
    }
}

impl From<&Body> for Steps {
    fn from(body: &Body) -> Self {
        let [position, velocity] = [body.position, body.velocity]
            .map(|vector| vector.map(|length| (length / LENGTH_STEP).round() as i32));
        Self { position, velocity, yaw: (body.yaw / YAW_STEP).round() as u16, health: body.health }
    }
}

impl From<&Steps> for Body {
    fn from(steps: &Steps) -> Self {
        let [position, velocity] = [steps.position, steps.velocity]
            .map(|vector| vector.map(|steps| steps as f32 * LENGTH_STEP));
        Self { position, velocity, yaw: f32::from(steps.yaw) * YAW_STEP, health: steps.health }
    }
}

macro_rules! model {
    ($model:ident, $component:ident) => {
        pub struct $model;

        impl Model<Body> for $model {
            fn register(&self, app: &mut App) {
                app.replicate::<$component>();
            }

            fn insert(&self, body: &Body, entity: &mut EntityWorldMut) {
                entity.insert($component::from(body));
            }

            fn write(&self, body: &Body, entity: &mut EntityWorldMut) -> Option<()> {
                entity.get_mut::<$component>()?.set_if_neq(body.into());
                Some(())
            }

            fn read(&self, entity: EntityRef) -> Option<Body> {
                entity.get::<$component>().map(Body::from)
            }
        }
    };
}

model!(FloatBodies, Floats);
model!(QuantisedBodies, Steps);
