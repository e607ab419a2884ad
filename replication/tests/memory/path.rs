//! One direction of a link, with delays in whole ticks. Unlike the harness, it leaves each end's calls
//! to the test, which can so weigh them apart.

#[derive(Default)]
pub struct Path(Vec<(u64, Vec<u8>)>);

impl Path {
    pub fn send(&mut self, due: u64, packet: &[u8]) {
        self.0.push((due, packet.to_vec()));
    }

    pub fn arrivals(&mut self, tick: u64) -> Vec<Vec<u8>> {
        self.0.extract_if(.., |(due, _)| *due <= tick).map(|(_, packet)| packet).collect()
    }
}
