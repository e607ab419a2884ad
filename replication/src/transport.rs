//! What joins a server or a client to a network, and the transport that needs none.

mod conditions;
mod interface;
mod memory;
mod path;

pub use conditions::Conditions;
pub use interface::Transport;
pub(crate) use memory::Log;
pub use memory::{MemoryListener, MemoryTransport};
pub use path::Path;
