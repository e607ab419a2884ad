//! Whole files through the reader and the writer.

mod bounds;
mod contents;
mod dialects;
mod refusals;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

const PLAIN: &str = "tick,id,x,y,hp\n3,Zoë,1.5,-2,10\n4,Zoë,2.25,1200,9\n";

fn load(file: impl AsRef<[u8]>) -> Trace {
    from_reader(file.as_ref()).unwrap()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    from_reader(file.as_ref()).unwrap_err().to_string()
}

fn written(trace: &Trace) -> String {
    let mut writer = TraceWriter::new(trace, Vec::new()).unwrap();
    for row in trace.rows() {
        writer.write(row.tick, row.entity, row.values).unwrap();
    }
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, start: &str) {
    let message = refusal(file);
    assert!(message.starts_with(start), "{message}");
}
