//! Rebuilds the Rocket League and crowd traces from checkouts of boxcars and PedPy.

mod crowd;
mod rocket_league;
mod source;
mod trace;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::source::Source;

const USAGE: &str = "expected three folders: BOXCARS_CHECKOUT PEDPY_CHECKOUT OUTPUT";

const RL_1: Source = Source {
    path: "assets/replays/good/181d6.replay",
    sha256: "10b291e85f7db3efeccd5b8230bd0583f070d34c1749884087a7c0fbb2ecddd4",
};
const RL_2: Source = Source {
    path: "assets/replays/good/2b37b.replay",
    sha256: "340793dad1b75b9801bbb326093afd3049086f49af6babfc8d285a0112825ce1",
};
const CROWD_1: Source = Source {
    path: "notebooks/demo-data/bi-directional/bi_corr_400_b_03.txt",
    sha256: "e7c2b70c231f206897439187e8ad0255ebd10605fd311401102801b686c7d463",
};
const CROWD_2: Source = Source {
    path: "tests/reference_tests/data/bottleneck/traj.txt",
    sha256: "d16e0ca884072480cb97ca57f0b61ee8bd2aac6e73c9b51c96a5af3dad67ef5e",
};

fn main() -> Result<()> {
    let folders: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [boxcars, pedpy, output] = folders.as_slice() else { bail!(USAGE) };

    // Nothing is written until every input has been accepted.
    let traces = [
        ("rl-1", rocket_league::convert(&RL_1.read(boxcars)?)?),
        ("rl-2", rocket_league::convert(&RL_2.read(boxcars)?)?),
        ("crowd-1", crowd::convert(&CROWD_1.read(pedpy)?, crowd::CENTIMETRE)?),
        ("crowd-2", crowd::convert(&CROWD_2.read(pedpy)?, crowd::METRE)?),
    ];

    fs::create_dir_all(output).with_context(|| cannot_write(output))?;
    for (name, trace) in traces {
        let file = output.join(format!("{name}.csv.gz"));
        fs::write(&file, trace.to_gzipped_csv()?).with_context(|| cannot_write(&file))?;
        println!("{}: {} rows", file.display(), trace.rows.len());
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
