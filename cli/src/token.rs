//! `tickwire token`: keys and join tokens, for trying a server out and for a backend's scripts.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use encoding_rs_io::DecodeReaderBytes;
use serde_json::{Map, Value};
use tickwire::token::{Claims, PrivateKey, PublicKeys, TokenVerifier, limits::MAX_LIFETIME};

/// The longest file of keys, in bytes.
const MAX_KEY_FILE: u64 = 1024 * 1024;

#[derive(Subcommand)]
pub enum Command {
    /// Makes a private key for the backend, and its public key for the servers
    Keys {
        /// The new file for the private key
        #[arg(long, value_name = "FILE", default_value = "token-private.pem")]
        private: PathBuf,
        /// The new file for the public key
        #[arg(long, value_name = "FILE", default_value = "token-public.pem")]
        public: PathBuf,
    },
    /// Prints a token that lets one player into one server, once
    Issue {
        /// The private key
        #[arg(long, value_name = "FILE", default_value = "token-private.pem")]
        private: PathBuf,
        /// Who may join
        #[arg(long)]
        player: String,
        /// The server's name
        #[arg(long)]
        server: String,
        /// For how long the player may join
        #[arg(long, value_name = "SECONDS", default_value_t = 300)]
        #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_LIFETIME.as_secs()))]
        expires_in: u64,
        /// The game's own claims, as a JSON object
        #[arg(long, value_name = "JSON", default_value = "{}", value_parser = json_object)]
        claims: Map<String, Value>,
    },
    /// Prints a token's claims, or why a server would refuse it
    Check {
        /// The public keys
        #[arg(long, value_name = "FILE", default_value = "token-public.pem")]
        public: PathBuf,
        /// The server's name
        #[arg(long)]
        server: String,
        /// The token
        token: String,
    },
}

pub fn run(command: Command) -> Result<()> {
    let output = match command {
        Command::Keys { private, public } => {
            let key = PrivateKey::generate()?;
            create(&private, &key.to_pem(), 0o600)?;
            create(&public, &key.public_keys().to_pem(), 0o644)
                .inspect_err(|_| _ = fs::remove_file(&private))?;
            format!(
                "Keep {} secret, and give {} to the servers.",
                private.display(),
                public.display()
            )
        }
        Command::Issue { private, player, server, expires_in, claims: custom } => {
            let expiry = SystemTime::now() + Duration::from_secs(expires_in);
            let mut claims = Claims::new(player, server).expiring_at(expiry);
            claims.custom = custom;
            read_keys(&private, PrivateKey::from_pem)?.sign(&claims)?
        }
        Command::Check { public, server, token } => {
            let verifier = TokenVerifier::new(server, read_keys(&public, PublicKeys::from_pem)?);
            serde_json::to_string_pretty(&verifier.redeem(token)?)?
        }
    };
    Ok(writeln!(io::stdout(), "{output}")?)
}

fn json_object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

/// Writes a file that must not exist, with these permissions on Unix.
fn create(path: &Path, text: &str, #[cfg_attr(not(unix), expect(unused))] mode: u32) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let written = options
        .write(true)
        .create_new(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write a new key to {}", path.display()))
}

fn read_keys<K, E>(path: &Path, parse: impl Fn(Vec<u8>) -> Result<K, E>) -> Result<K>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let read = || {
        let mut text = Vec::new();
        DecodeReaderBytes::new(File::open(path)?).take(MAX_KEY_FILE + 1).read_to_end(&mut text)?;
        ensure!(text.len() as u64 <= MAX_KEY_FILE, "it has over {MAX_KEY_FILE} bytes");
        Ok(parse(text)?)
    };
    read().with_context(|| format!("cannot read a key from {}", path.display()))
}
