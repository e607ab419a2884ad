//! Each maths library's vectors and quaternions encode as arrays do.
#![cfg(all(feature = "glam032", feature = "glam034", feature = "mint", feature = "nalgebra035"))]

use tickwire_codec::{lanes::*, *};

#[derive(Debug, PartialEq, Wire)]
struct Pose<V, Q> {
    #[wire(step = 0.5)]
    position: Option<V>,
    #[wire(rotation, bits = 10)]
    rotation: Q,
    exact: Q,
}

fn like_arrays<V: Components, Q: Components + Wire + Lanes>() {
    fn pose<V: Components, Q: Components>() -> Pose<V, Q> {
        let mut numbers = (1..).map(f64::from);
        let next = &mut || numbers.next().unwrap();
        Pose {
            position: Some(V::from_components(next)),
            rotation: Q::from_components(next),
            exact: Q::from_components(next),
        }
    }
    let bytes = encode(&pose::<[f32; 3], [f32; 4]>()).unwrap();
    assert_eq!(encode(&pose::<V, Q>()).as_ref(), Ok(&bytes));
    assert_eq!(encode(&decode::<Pose<V, Q>>(&bytes).unwrap()), Ok(bytes));
    let mut encodings = Vec::new();
    Q::describe(&Lossless, &mut encodings);
    assert_eq!(encodings, [Encoding::Quaternion(FloatWidth::Single)]);
}

#[test]
fn every_library_gives_the_same_bytes() {
    like_arrays::<glam032::Vec3A, glam032::Quat>();
    like_arrays::<glam034::DVec3, glam034::Quat>();
    like_arrays::<mint::Point3<f32>, mint::Quaternion<f32>>();
    like_arrays::<nalgebra035::Vector3<f32>, nalgebra035::UnitQuaternion<f32>>();
    let identity = encode(&[0.0f32, 0.0, 0.0, 1.0]);
    assert_eq!(encode(&nalgebra035::Quaternion::new(1.0f32, 0.0, 0.0, 0.0)), identity);
    assert_eq!(encode(&glam034::Quat::IDENTITY), identity);
}
