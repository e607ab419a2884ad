macro_rules! scalar {
    ($($float:ty),*) => {$(
        convertible! { vector:
            mint::Vector2<$float> => [$float; 2],
            mint::Vector3<$float> => [$float; 3],
            mint::Vector4<$float> => [$float; 4],
            mint::Point2<$float> => [$float; 2],
            mint::Point3<$float> => [$float; 3],
        }
        convertible!(quaternion: mint::Quaternion<$float> => [$float; 4]);
    )*};
}
scalar!(f32, f64);
