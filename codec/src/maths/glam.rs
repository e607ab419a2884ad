macro_rules! version {
    ($glam:ident) => {
        convertible! { vector:
            $glam::Vec2 => [f32; 2],
            $glam::Vec3 => [f32; 3],
            $glam::Vec3A => [f32; 3],
            $glam::Vec4 => [f32; 4],
            $glam::DVec2 => [f64; 2],
            $glam::DVec3 => [f64; 3],
            $glam::DVec4 => [f64; 4],
        }
        convertible! { integers:
            $glam::IVec2 => [i32; 2],
            $glam::IVec3 => [i32; 3],
            $glam::UVec2 => [u32; 2],
            $glam::UVec3 => [u32; 3],
        }
        as_array!(quaternion $glam::Quat, [f32; 4], <[f32; 4]>::from, $glam::Quat::from_array);
        as_array!(quaternion $glam::DQuat, [f64; 4], <[f64; 4]>::from, $glam::DQuat::from_array);
    };
}

#[cfg(feature = "glam032")]
version!(glam032);
#[cfg(feature = "glam034")]
version!(glam034);
