/// Makes choices from a fuzzer's bytes while there are any, and from a seed after that.
pub struct Choices<'a> {
    bytes: &'a [u8],
    random: fastrand::Rng,
}

impl<'a> Choices<'a> {
    pub fn new(seed: u64, bytes: &'a [u8]) -> Self {
        Self { bytes, random: fastrand::Rng::with_seed(seed) }
    }

    pub(super) fn seed(&mut self) -> u64 {
        self.random.u64(..)
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        match self.bytes.split_off_first() {
            Some(&byte) if end <= 256 => usize::from(byte) % end,
            _ => self.random.usize(..end),
        }
    }

    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub(super) fn pick_any<T: Clone>(&mut self, options: impl Iterator<Item = T>) -> Option<T> {
        let options: Vec<_> = options.collect();
        (!options.is_empty()).then(|| self.pick(&options))
    }
}
