//! Memory, as a counting allocator sees it. It replaces the global one, hence a binary of its own.

mod liars;
mod limits;
mod path;
mod soak;
mod steady;
