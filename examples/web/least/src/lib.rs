//! What the server and the page share.

#[cfg(target_family = "wasm")]
mod page;

use tickwire::prelude::*;

#[derive(Replicate, Clone, Default)]
pub struct Ship {
    #[wire(position, step = 0.01)]
    pub position: [f32; 3],
}

pub fn protocol() -> Protocol {
    Protocol::builder().tick_rate(30).actor::<Ship>().build().expect("the protocol is valid")
}
