//! The character on its own, with no network. Inputs and states pass through their encodings.

mod rig;

mod air;
mod bases;
mod custom;
mod encoding;
mod fast_bodies;
mod pinned_path;
mod random;
mod root_motion;
mod scene;
mod settings;
mod stored;
mod terrain;
mod walking;
