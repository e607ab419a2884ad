//! The game, as both of its ends build it: characters on a floor, who push each other.

use tickwire::{
    movement::{
        Pose,
        collision::{Scene, Shape},
        rollback::{Crowd, Rollback},
    },
    prelude::*,
};

/// What the server and its clients must have alike.
pub struct Game {
    /// The floor.
    pub scene: Scene,
    /// The characters.
    pub crowd: Rollback<Crowd>,
    /// What is replicated.
    pub protocol: Protocol,
}

impl Game {
    /// The one map that the game has.
    pub fn new() -> anyhow::Result<Self> {
        let mut scene = Scene::new();
        scene.add_fixed(Shape::cuboid([50.0, 0.5, 50.0])?, Pose::at([0.0, -0.5, 0.0]))?;
        let crowd = Rollback::new(Crowd::default());
        let protocol = crowd.register(Protocol::builder().tick_rate(60)).build()?;
        Ok(Self { scene, crowd, protocol })
    }
}
