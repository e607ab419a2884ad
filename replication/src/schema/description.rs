//! A protocol without its Rust types, and its text.

mod parse;
mod text;
mod value;

pub use self::value::Description;
pub(super) use self::value::TypeSettings;
