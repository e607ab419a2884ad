//! Compiles only if nothing in the codec links `std`, which has a panic handler of its own.
#![no_std]

extern crate alloc;

use tickwire_codec::{Wire, decode, encode_into};

#[derive(Wire)]
struct Reading {
    #[wire(step = 0.01)]
    position: [f32; 3],
    label: alloc::string::String,
}

pub fn repack<'a>(bytes: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    encode_into(&decode::<Reading>(bytes).ok()?, buffer).ok()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
