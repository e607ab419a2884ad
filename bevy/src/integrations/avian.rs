//! Predicts avian's rigid bodies.
//!
//! A replay must give the server's result from the replicated state alone: the `Transform` and the velocities. So avian
//! may keep nothing else from one tick to the next. It matches no contacts with the last tick's, and lets no body sleep.

use avian3d::{physics_transform::PhysicsTransformSystems, prelude::*};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use tickwire::{Field, Replicate, Schema, codec::ScalarQuantiser};

use crate::{
    prediction::schedule::{BeforeSimulation, Simulation},
    replicate::AppReplicationExt,
    shared::{
        markers::{Interpolated, Replicated, Simulated},
        rule::Rule,
        transform::UnitsPerMetre,
    },
};

/// Runs avian in the [`Simulation`] schedule, and replicates its velocities. Add it after
/// [`TickwirePlugin`](crate::TickwirePlugin), in place of `PhysicsPlugins`, to an app with
/// [prediction](crate::AppPredictionExt::add_prediction).
///
/// Each [`Replicated`] rigid body that is not static becomes [`Simulated`]. Both ends give it its `RigidBody`, its
/// `Collider` and its other settings, as required components of the game's own marker or in an observer. The game's
/// systems that push bodies go before `PhysicsSystems::First`.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickwireAvianPlugin;

/// Its attribute only says which numbers there are. The precision is that of [`velocity_rule`].
#[derive(Replicate, Clone)]
struct WireVelocity(#[wire(step = 1)] Vec3);

fn velocity_rule<C: Component + Clone>(
    step: f64,
    to_wire: fn(&C) -> WireVelocity,
    from_wire: fn(WireVelocity) -> C,
) -> Rule<C, WireVelocity> {
    let step = ScalarQuantiser::with_step(step).expect("a metre is a positive number of units");
    let schema = Schema::builder(ShortName::of::<C>().to_string())
        .field(Field::of::<Vec3, _>("value", &step));
    Rule { schema, ..Rule::converted(to_wire, from_wire) }
}

impl Plugin for TickwireAvianPlugin {
    fn build(&self, app: &mut App) {
        let &UnitsPerMetre(metre) =
            app.world().get_resource().expect("add `TickwirePlugin` before `TickwireAvianPlugin`");
        // tickwire draws the bodies between their ticks.
        let physics = PhysicsPlugins::new(Simulation)
            .with_length_unit(metre as f32)
            .build()
            .disable::<PhysicsInterpolationPlugin>();
        let moved = mark_moved
            .in_set(PhysicsSystems::Prepare)
            .after(PhysicsTransformSystems::TransformToPosition);
        app.add_plugins(physics)
            .insert_resource(NarrowPhaseConfig { match_contacts: false, ..default() })
            .replicate_with(velocity_rule(
                0.001 * metre,
                |it: &LinearVelocity| WireVelocity(it.0),
                |it| LinearVelocity(it.0),
            ))
            .replicate_with(velocity_rule(
                0.001,
                |it: &AngularVelocity| WireVelocity(it.0),
                |it| AngularVelocity(it.0),
            ))
            .add_systems(BeforeSimulation, start_from_transforms)
            .add_systems(Simulation, moved)
            .add_observer(make_simulated)
            .add_observer(follow_prediction::<Add>)
            .add_observer(follow_prediction::<Remove>);
    }
}

fn make_simulated(
    on: On<Insert, (RigidBody, Replicated)>,
    bodies: Query<&RigidBody, (With<Replicated>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if bodies.get(on.entity).is_ok_and(|body| !body.is_static()) {
        commands.entity(on.entity).try_insert_if_new((Simulated, SleepingDisabled));
    }
}

/// Takes a body that the client does not step out of the physics, with its colliders, and puts it back.
fn follow_prediction<E: EntityEvent>(on: On<E, (Interpolated, RigidBody)>, mut commands: Commands) {
    let body = on.event_target();
    commands.queue(move |world: &mut World| {
        let Ok(mut body) = world.get_entity_mut(body) else { return };
        match (
            body.contains::<Interpolated>() && body.contains::<RigidBody>(),
            body.contains::<LeftOut>(),
        ) {
            (true, false) => body
                .insert((LeftOut, RigidBodyDisabled))
                .insert_recursive::<Children>(ColliderDisabled),
            (false, true) => body
                .remove::<(LeftOut, RigidBodyDisabled)>()
                .remove_recursive::<Children, ColliderDisabled>(),
            _ => return,
        };
    });
}

/// A body that this plugin has disabled.
#[derive(Component)]
struct LeftOut;

/// Gives avian the rounded poses. It must not see that as a change, or it would ignore the game's changes of a `Transform`.
fn start_from_transforms(
    mut bodies: Query<
        (&Transform, &mut Position, &mut Rotation),
        (With<Simulated>, Without<ChildOf>),
    >,
) {
    for (transform, mut position, mut rotation) in &mut bodies {
        position.bypass_change_detection().0 = transform.translation;
        rotation.bypass_change_detection().0 = transform.rotation;
    }
}

/// Has avian update the bounds of the bodies, which a rollback may have moved.
fn mark_moved(mut bodies: Query<&mut Position, With<Simulated>>) {
    bodies.iter_mut().for_each(|mut position| position.set_changed());
}
