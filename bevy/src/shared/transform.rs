//! The wire form of Bevy's `Transform`.

use bevy::prelude::*;
use tickwire::{
    Field, Replicate, Schema,
    codec::{Lossless, QuantiserError, RotationQuantiser, ScalarQuantiser},
    movement::{Placed, Placement, Pose},
};

use super::{rule::Rule, stored::Stored};

/// How finely a `Transform` is sent. Its scale is sent exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransformPrecision {
    /// The step of the translation, in metres: a millimetre by default.
    pub step: f64,
    /// The bits for each of a rotation's three numbers. The default of 13 is within 0.035°, and each more halves that.
    pub rotation_bits: u32,
}

impl Default for TransformPrecision {
    fn default() -> Self {
        Self { step: 0.001, rotation_bits: 13 }
    }
}

impl TransformPrecision {
    pub(crate) fn rule(
        self,
        units_per_metre: f64,
    ) -> Result<Rule<Transform, WireTransform>, QuantiserError> {
        let schema = Schema::builder("Transform")
            .field(
                Field::of::<Vec3, _>(
                    "translation",
                    &ScalarQuantiser::with_step(self.step * units_per_metre)?,
                )
                .position(),
            )
            .field(Field::of::<Quat, _>("rotation", &RotationQuantiser::new(self.rotation_bits)?))
            .field(Field::of::<Vec3, _>("scale", &Lossless));
        let rule = Rule::converted(
            |&Transform { translation, rotation, scale }| WireTransform {
                translation,
                rotation,
                scale,
            },
            |WireTransform { translation, rotation, scale }| Transform {
                translation,
                rotation,
                scale,
            },
        );
        Ok(Rule { schema, ..rule }.interpolated())
    }
}

/// Its attributes only say which numbers there are. The precision is that of [`TransformPrecision::rule`].
#[derive(Replicate, Clone)]
pub(crate) struct WireTransform {
    #[wire(step = 1)]
    translation: Vec3,
    #[wire(rotation, bits = 13)]
    rotation: Quat,
    scale: Vec3,
}

/// The subobject of an entity's `Transform`.
pub(crate) type StoredTransform = Stored<Transform, WireTransform>;

impl Placed for StoredTransform {
    fn placement(&self) -> Placement {
        Placement::at(Pose::from_components(self.wire.translation, self.wire.rotation))
    }
}

pub(crate) fn pose_of(transform: &Transform) -> Pose {
    Pose::from_components(transform.translation, transform.rotation)
}

/// `transform` with the translation and the rotation of `pose`.
pub(crate) fn with_pose(transform: Transform, pose: Pose) -> Transform {
    Transform {
        translation: pose.position().map(|it| it as f32).into(),
        rotation: Quat::from_array(pose.rotation().map(|it| it as f32)),
        ..transform
    }
}

/// How many of the game's units of length make a metre, from [`TickwirePlugin`](crate::TickwirePlugin).
#[derive(Resource, Clone, Copy)]
pub(crate) struct UnitsPerMetre(pub f64);

/// An entity, and then its ancestors.
pub(crate) fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&child| world.get::<ChildOf>(child).map(ChildOf::parent))
}

/// Where an entity is now. Its `GlobalTransform` is a frame old, and a headless server may not update that at all.
pub(crate) fn world_position(world: &World, entity: Entity) -> Vec3 {
    let transforms = lineage(world, entity).filter_map(|it| world.get::<Transform>(it));
    transforms.fold(Vec3::ZERO, |point, transform| transform.transform_point(point))
}
