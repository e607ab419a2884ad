//! tickwire's ready-made character, as a body of the [`Simulation`] schedule.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use tickwire::movement::{
    Character, CharacterEvent, CharacterInput, CharacterState, Context, Placed,
    collision::{Collision, FixedId, Scene, Shape},
    rollback::{Body, CharacterBody, Crowd, SharedSimulation},
};

use crate::{
    prediction::{
        commands::TickwireEntityCommands,
        register::AppPredictionExt,
        schedule::{BodyOrder, Simulation, SimulationTick},
    },
    replicate::AppReplicationExt,
    shared::{
        markers::Simulated,
        rule::Rule,
        transform::{pose_of, with_pose},
    },
};

/// Adds characters that walk, jump, crouch, climb steps and push each other aside. Both ends add it with the same
/// character, to an app with [prediction](crate::AppPredictionExt::add_prediction).
///
/// Each `CharacterEvent`, such as a jump or a landing, is [reported](crate::TickwireEntityCommands::report).
#[derive(Clone, Debug, Default)]
pub struct CharacterPlugin(pub Character);

/// The system that moves the characters. Set their [`CharacterControls`] before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CharacterSystems;

/// A character's state. [`Characters::spawn`] makes one. It sets the entity's `Transform`, whose origin is at the feet.
#[derive(Component, Clone, Debug)]
#[require(Simulated, Transform, CharacterControls)]
pub struct CharacterController(CharacterBody);

impl CharacterController {
    /// The state, with its velocity and whether it is on the ground.
    pub fn state(&self) -> CharacterState {
        self.0.state()
    }

    /// Changes the state, as for a knock-back.
    pub fn edit(&mut self, change: impl FnOnce(&mut CharacterState)) {
        self.0.edit(change);
    }
}

/// What a character does in this tick. Set it in each tick from the body's input. If it is not set, the character
/// stands, and keeps its aim.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct CharacterControls(pub Option<CharacterInput>);

/// A part of the level that characters collide with, where its entity's `Transform` is when this is inserted. Both ends
/// spawn it by themselves.
#[derive(Component, Clone)]
#[component(immutable)]
#[require(Transform)]
pub struct Obstacle(pub Shape);

/// The character's settings, and the level that it walks in.
#[derive(Resource)]
pub struct Characters {
    /// All the [`Obstacle`]s. A game can add moving platforms to it, and sweep its shots through it.
    pub scene: Scene,
    crowd: Crowd,
    obstacles: EntityHashMap<FixedId>,
}

impl Characters {
    /// A character with its feet at `position`. Insert it into a new entity, or into a character to move that there.
    pub fn spawn(&self, position: Vec3) -> (CharacterController, Transform) {
        (
            CharacterController(self.crowd.spawn(position.as_dvec3().into())),
            Transform::from_translation(position),
        )
    }

    /// The character's settings.
    pub fn character(&self) -> &Character {
        self.crowd.character()
    }
}

impl Plugin for CharacterPlugin {
    fn build(&self, app: &mut App) {
        let characters = Characters {
            scene: Scene::new(),
            crowd: Crowd::new(self.0.clone()),
            obstacles: default(),
        };
        app.insert_resource(characters)
            .replicate_with(Rule::converted(
                |it: &CharacterController| it.0.clone(),
                CharacterController,
            ))
            .add_simulation_event::<CharacterEvent>()
            .add_systems(Simulation, step.in_set(CharacterSystems))
            .add_observer(add_obstacle)
            .add_observer(remove_obstacle);
    }
}

fn step(
    mut query: Query<(
        Entity,
        &BodyOrder,
        &mut CharacterController,
        &mut CharacterControls,
        &mut Transform,
    )>,
    (characters, tick, time): (Res<Characters>, Res<SimulationTick>, Res<Time>),
    mut commands: Commands,
) {
    let mut rows: Vec<_> = query.iter_mut().sort::<&BodyOrder>().collect();
    let mut bodies = Vec::new();
    for (entity, _, controller, controls, _) in &mut rows {
        // The step reads nothing of a body's id.
        let mut body =
            Body::<Crowd>::new(tickwire::NetId::dynamic(entity.to_bits()), controller.0.clone());
        if let Some(mut input) = controls.0.take() {
            characters.crowd.bound(&mut input);
            body.set_input(0, input);
        }
        bodies.push(body);
    }
    characters.crowd.step(
        &mut bodies,
        &Context::new(&characters.scene as &dyn Collision, tick.0, time.delta()),
    );
    for ((entity, _, mut controller, _, mut transform), body) in rows.into_iter().zip(bodies) {
        let pose = characters
            .crowd
            .pose(&body.state, &characters.scene, tick.0)
            .or(body.state.placement().local());
        if let Some(pose) = pose {
            transform.set_if_neq(with_pose(*transform, pose));
        }
        body.events.into_iter().for_each(|event| _ = commands.entity(entity).report(event));
        if controller.0 != body.state {
            controller.0 = body.state;
        }
    }
}

fn add_obstacle(
    on: On<Insert, Obstacle>,
    obstacles: Query<(&Obstacle, &Transform)>,
    mut characters: ResMut<Characters>,
) -> Result {
    let (Obstacle(shape), transform) = obstacles.get(on.entity)?;
    let id = characters.scene.add_fixed(shape.clone(), pose_of(transform))?;
    characters.obstacles.insert(on.entity, id);
    Ok(())
}

fn remove_obstacle(on: On<Discard, Obstacle>, mut characters: ResMut<Characters>) -> Result {
    let id = characters.obstacles.remove(&on.entity);
    Ok(id.map_or(Ok(()), |id| characters.scene.remove_fixed(id))?)
}
