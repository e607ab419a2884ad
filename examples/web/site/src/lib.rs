//! Builds an example's page, and serves it on loopback.
//!
//! A real game does this with `wasm-bindgen` or Trunk, and with its own web server.

use std::{
    env,
    error::Error,
    fs,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};
use tickwire::transport::ServerTransport;
use tiny_http::{Header, Request, Response};
use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A web server on a thread of its own.
pub struct Site {
    /// The page's address.
    pub url: String,
    /// What `/server.json` says.
    game_server: Arc<Mutex<Value>>,
}

impl Site {
    /// Builds the library of the package in the folder `package` for browsers, and serves that as `/game.js`,
    /// with the files in the package's `static/`. The port 0 is any free one.
    pub fn serve(package: impl AsRef<Path>, port: u16) -> Result<Self> {
        let folders = [package.as_ref().join("static"), bind(&compile(package.as_ref())?)?];
        let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| format!("cannot serve the page on port {port}: {error}"))?;
        let site =
            Self { url: format!("http://{}/", http.server_addr()), game_server: Arc::default() };
        let game_server = site.game_server.clone();
        thread::spawn(move || {
            for request in http.incoming_requests() {
                let game_server = game_server.lock().unwrap().to_string();
                answer(request, &folders, game_server);
            }
        });
        Ok(site)
    }

    /// Tells pages where the game's server is, and by which hashes to trust it. Those change every few days.
    pub fn announce(&self, transport: &ServerTransport) {
        let hashes: Vec<_> = transport.browser_hashes().iter().map(ToString::to_string).collect();
        *self.game_server.lock().unwrap() =
            json!({ "address": transport.local_address().to_string(), "hashes": hashes });
    }
}

/// Returns the path of the WebAssembly file.
fn compile(package: &Path) -> Result<PathBuf> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([
            "rustc",
            "--lib",
            "--crate-type=cdylib",
            "--target=wasm32-unknown-unknown",
            "--profile=page",
        ])
        .args(["--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(package.join("Cargo.toml"))
        .stderr(Stdio::inherit())
        .output()?;
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let mut files =
        messages.filter_map(|message| message["filenames"][0].as_str().map(PathBuf::from));
    let wasm = files.find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    Ok(wasm.ok_or("cannot build the page; it needs `rustup target add wasm32-unknown-unknown`")?)
}

/// Writes the JavaScript that loads a WebAssembly file, and returns its folder.
fn bind(wasm: &Path) -> Result<PathBuf> {
    let folder = wasm.with_extension("");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(wasm).out_name("game").web(true)?.omit_default_module_path(false);
    bindgen.remove_name_section(true).generate(&folder)?;
    Ok(folder)
}

fn answer(request: Request, folders: &[PathBuf], game_server: String) {
    let path = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
    let path = if path.is_empty() { "index.html" } else { path };
    let is_inside = !path.contains("..") && !path.contains([':', '\\']);
    let body = match path {
        "server.json" => Some(game_server.into_bytes()),
        _ if is_inside => folders.iter().find_map(|folder| fs::read(folder.join(path)).ok()),
        _ => None,
    };
    let content_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/json",
    };
    let status = if body.is_some() { 200 } else { 404 };
    let mut response = Response::from_data(body.unwrap_or_default()).with_status_code(status);
    for (name, value) in [("Content-Type", content_type), ("Cache-Control", "no-store")] {
        response.add_header(Header::from_bytes(name, value).expect("both are ASCII"));
    }
    // The browser may have gone.
    request.respond(response).ok();
}
