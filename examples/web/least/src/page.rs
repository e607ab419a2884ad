use tickwire::prelude::*;
use tickwire::transport::{BrowserConfig, ClientLoop};
use wasm_bindgen::prelude::*;

use crate::{Ship, protocol};

#[wasm_bindgen]
pub struct Game(ClientLoop);

#[wasm_bindgen]
impl Game {
    #[wasm_bindgen(constructor)]
    pub fn new(address: &str, hashes: Vec<String>) -> Result<Game, JsError> {
        let hashes: Result<Vec<_>, _> = hashes.iter().map(|hash| hash.parse()).collect();
        let config = BrowserConfig::new(address)?.pinned(hashes?);
        Ok(Game(ClientLoop::new(&protocol(), ClientConfig::new(), config)?))
    }

    /// Returns where to draw the ships, or throws why the connection has ended.
    pub fn frame(&mut self) -> Result<Vec<f32>, JsError> {
        let Some(now) = self.0.next_frame()? else { return Ok(Vec::new()) };
        self.0.flush();
        let client = &self.0.client;
        let ships = client.actors::<Ship>().flat_map(|ship| client.sample(ship, now));
        Ok(ships.flat_map(|ship| ship.position).collect())
    }
}
