//! Agones's SDK server if `AGONES_SDK_SERVER` names its program, and otherwise a stand-in that is written
//! from the REST mappings in its `sdk.proto` and `beta.proto`.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
};

use serde_json::{Value, json};

use crate::process::{Process, wait_for};

pub const NAME: &str = "match-7";

pub struct SdkServer {
    pub port: u16,
    /// Only the stand-in counts them.
    health_calls: Option<Arc<AtomicU32>>,
    _process: Option<Process>,
}

impl SdkServer {
    pub fn start(folder: &Path) -> Self {
        let sdk = match std::env::var_os("AGONES_SDK_SERVER") {
            Some(program) => Self::real(Command::new(program), folder),
            None => Self::stand_in(),
        };
        wait_for("the SDK server", || ureq::get(sdk.url("/gameserver")).call().ok());
        sdk
    }

    pub fn game_server(&self) -> Value {
        ureq::get(self.url("/gameserver")).call().unwrap().body_mut().read_json().unwrap()
    }

    pub fn allocate(&self) {
        ureq::post(self.url("/allocate")).send_json(json!({})).unwrap();
    }

    pub fn has_had_health_calls(&self) -> bool {
        self.health_calls.as_ref().is_none_or(|calls| calls.load(Relaxed) >= 2)
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn real(mut command: Command, folder: &Path) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|it| it.local_addr().unwrap().port());
        let (file, counters) =
            (folder.join("server.json"), json!({ "players": { "count": 0, "capacity": 1 } }));
        let server = json!({ "metadata": { "name": NAME }, "status": { "counters": counters } });
        fs::write(&file, server.to_string()).unwrap();
        command.args(["--local", "--address", "127.0.0.1", "--file"]).arg(file);
        for (flag, port) in ["--http-port", "--grpc-port", "--health-port"].into_iter().zip(ports) {
            command.args([flag, &port.to_string()]);
        }
        let process = Process(command.stderr(Stdio::null()).spawn().unwrap());
        Self { port: ports[0], health_calls: None, _process: Some(process) }
    }

    fn stand_in() -> Self {
        let (http, health_calls) =
            (tiny_http::Server::http("127.0.0.1:0").unwrap(), Arc::new(AtomicU32::new(0)));
        let (port, calls) = (http.server_addr().to_ip().unwrap().port(), Arc::clone(&health_calls));
        let mut server =
            json!({ "object_meta": { "name": NAME }, "status": { "state": "Scheduled" } });
        thread::spawn(move || {
            for mut request in http.incoming_requests() {
                let (body, mut status) =
                    (serde_json::from_reader(request.as_reader()).unwrap_or(Value::Null), 200);
                match (request.method().as_str(), request.url()) {
                    ("GET", "/gameserver") => {}
                    ("POST", "/health") => _ = calls.fetch_add(1, Relaxed),
                    ("POST", "/ready") => server["status"]["state"] = json!("Ready"),
                    ("POST", "/allocate") => server["status"]["state"] = json!("Allocated"),
                    ("POST", "/shutdown") => server["status"]["state"] = json!("Shutdown"),
                    ("PUT", "/metadata/annotation") => {
                        let key = format!("agones.dev/sdk-{}", body["key"].as_str().unwrap());
                        server["object_meta"]["annotations"][key] = body["value"].clone();
                    }
                    // Protocol Buffers write a 64-bit number as a text.
                    ("PATCH", "/v1beta1/counters/players") => {
                        server["status"]["counters"]["players"] = json!({ "count": body["count"].to_string(), "capacity": body["capacity"].to_string() });
                    }
                    _ => status = 404,
                }
                _ = request.respond(
                    tiny_http::Response::from_string(server.to_string()).with_status_code(status),
                );
            }
        });
        Self { port, health_calls: Some(health_calls), _process: None }
    }
}
