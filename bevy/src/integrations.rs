//! Prediction with avian, leafwing-input-manager and tickwire's own character, each behind its feature.

#[cfg(feature = "avian3d")]
pub(crate) mod avian;
#[cfg(feature = "character")]
pub(crate) mod character;
#[cfg(feature = "leafwing")]
pub(crate) mod leafwing;
