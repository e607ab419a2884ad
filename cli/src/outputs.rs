//! Opens the files that a command writes, before its long work starts.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use same_file::is_same_file;

pub type Output = (PathBuf, BufWriter<File>);

/// Opens each output that has a path. It empties none until all are open, and known to be other files
/// than the input and each other under whatever name. A device or a pipe may be named twice.
pub fn open<const N: usize>(
    input: Option<&PathBuf>,
    paths: [&Option<PathBuf>; N],
) -> Result<[Option<Output>; N]> {
    let mut taken: Vec<_> = input.into_iter().filter(|path| path.is_file()).collect();
    let mut outputs = [const { None }; N];
    for (output, path) in outputs.iter_mut().zip(paths) {
        let Some(path) = path else { continue };
        let is_taken =
            path.is_file() && taken.iter().any(|other| is_same_file(path, other).unwrap_or(false));
        ensure!(
            !is_taken,
            "{} is already the input or another output; name a new file",
            path.display()
        );
        let file = File::options().write(true).create(true).truncate(false).open(path);
        *output = Some((path.clone(), BufWriter::new(file.with_context(|| cannot_write(path))?)));
        taken.extend(path.is_file().then_some(path));
    }
    for (path, file) in outputs.iter().flatten().filter(|(path, _)| path.is_file()) {
        file.get_ref().set_len(0).with_context(|| cannot_write(path))?;
    }
    Ok(outputs)
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
