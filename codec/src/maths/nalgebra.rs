use nalgebra035::{Point2, Point3, Quaternion, Unit, UnitQuaternion, Vector2, Vector3, Vector4};

// A `Unit` is taken as it arrives. With `unit` or `rotation` it has been normalised; normalising
// the lossless form would change its bits.
macro_rules! scalar {
    ($($float:ty),*) => {$(
        convertible! { vector:
            Vector2<$float> => [$float; 2],
            Vector3<$float> => [$float; 3],
            Vector4<$float> => [$float; 4],
            Point2<$float> => [$float; 2],
            Point3<$float> => [$float; 3],
        }
        scalar!(@unit Vector2<$float>, [$float; 2]);
        scalar!(@unit Vector3<$float>, [$float; 3]);
        as_array!(
            quaternion Quaternion<$float>,
            [$float; 4],
            |value: Quaternion<$float>| <[$float; 4]>::from(value.coords),
            Quaternion::<$float>::from
        );
        as_array!(
            quaternion UnitQuaternion<$float>,
            [$float; 4],
            |value: UnitQuaternion<$float>| <[$float; 4]>::from(value.coords),
            |array: [$float; 4]| Unit::new_unchecked(Quaternion::from(array))
        );
    )*};
    (@unit $vector:ty, [$float:ty; $len:literal]) => {
        as_array!(
            vector Unit<$vector>,
            [$float; $len],
            |value: Unit<$vector>| <[$float; $len]>::from(value.into_inner()),
            |array: [$float; $len]| Unit::new_unchecked(<$vector>::from(array))
        );
    };
}
scalar!(f32, f64);
