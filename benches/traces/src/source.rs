//! The public files that the traces are made from.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// The most that is read of a file. The largest source has under 4 MB.
const MAX_BYTES: u64 = 8_000_000;

/// A file in another project's repository, with the hash of the version that the figures are from.
pub struct Source {
    pub path: &'static str,
    pub sha256: &'static str,
}

impl Source {
    /// Reads the file from a checkout of its repository, and refuses any other version of it.
    pub fn read(&self, checkout: &Path) -> Result<Vec<u8>> {
        let path = checkout.join(self.path);
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        self.check(&bytes).with_context(|| {
            format!(
                "{} is not the file that the figures are from. \
                 Check out the commit that benches/traces/README.md names",
                path.display()
            )
        })?;
        Ok(bytes)
    }

    fn check(&self, bytes: &[u8]) -> Result<()> {
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it has over {MAX_BYTES} bytes");
        let found = format!("{:x}", Sha256::digest(bytes));
        ensure!(found == self.sha256, "its SHA-256 is {found}, not {}", self.sha256);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Has the hash of the text `abc`.
    const SOURCE: Source = Source {
        path: "Cargo.toml",
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    #[test]
    fn only_the_bytes_with_the_hash_are_accepted() {
        assert!(SOURCE.check(b"abc").is_ok());
        assert!(SOURCE.check(b"abc\n").is_err());
    }

    #[test]
    fn a_changed_file_is_refused_by_name() {
        let error = SOURCE.read(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap_err();
        let message = format!("{error:#}");
        assert!(message.contains("Cargo.toml is not the file"), "{message}");
        assert!(message.ends_with(SOURCE.sha256), "{message}");
    }

    #[test]
    fn a_missing_file_is_named() {
        let path = Path::new("nowhere").join("Cargo.toml");
        let error = SOURCE.read(Path::new("nowhere")).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot read {}", path.display()));
    }
}
