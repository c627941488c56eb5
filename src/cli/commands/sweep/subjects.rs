//! What a sweep runs, and whether that is still the same as when its first rows were written.

use super::Arguments;
use super::points::Space;
use super::program::Program;
use crate::cli::commands::exec::note_inputs;
use crate::cli::terminal;
use crate::files::{self, cannot};
use crate::subject::Subject;
use crate::workload::DataStamps;
use crate::{Device, Error, Result};
use digest_io::IoWrapper;
use fermisim_sim::Cause;
use fermisim_toolchain::compiler::{Part, Survey};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub enum Prepared {
    /// One for each combination of macros, and the stamps of a workload's data.
    Simulated(Vec<Subject>, DataStamps),
    /// With the time at which each of its files was written.
    Program(BTreeMap<PathBuf, Option<SystemTime>>),
}

fn written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

/// Code that does not compile is a result only if it does for some other point.
fn compiled<T>(tries: impl Iterator<Item = Result<T>>) -> Result<Vec<Option<T>>> {
    let (mut products, mut first_failure) = (Vec::new(), None);
    for product in tries {
        match product {
            Err(error) if error.cause() == Some(Cause::Compilation) => {
                first_failure.get_or_insert(error);
                products.push(None);
            }
            product => products.push(Some(product?)),
        }
    }
    first_failure.filter(|_| products.iter().all(Option::is_none)).map_or(Ok(products), Err)
}

fn takes_no_macros(name: &str) -> Error {
    Error::input(format!("`{name}` is compiled already, so `-D` would change nothing"))
        .hint("sweep its source; `fermisim examples --copy NAME` writes an example's")
}

/// `devices` has one for each capability. Also returns what changes when the subject does.
pub fn prepare(
    name: &str,
    arguments: &Arguments,
    space: &Space,
    devices: &[Device],
) -> Result<(Prepared, String)> {
    if let Some(program) = Program::parse(name, &arguments.args)? {
        if space.variants() > 1 && !program.is_source() {
            return Err(takes_no_macros(name));
        }
        return prepare_program(&program, arguments, space, devices);
    }
    let mut variants = Vec::new();
    for variant in 0..space.variants() {
        let build = arguments.build_options(space, variant, &devices[0]);
        let subject = Subject::find(name, build, terminal::note)?;
        if space.variants() > 1 && !subject.workload().is_some_and(|it| it.has_source()) {
            return Err(takes_no_macros(name));
        }
        variants.push(subject);
    }
    let stamps = variants[0].workload().map(|workload| workload.data_stamps()).unwrap_or_default();
    let builds: Vec<_> =
        variants.iter().flat_map(|it| devices.iter().map(move |device| (it, device))).collect();
    let code: Vec<_> = builds.par_iter().map(|(subject, device)| subject.code(device)).collect();
    let fingerprint = format!("{:?}{}", compiled(code.into_iter())?, variants[0].fingerprint()?);
    Ok((Prepared::Simulated(variants, stamps), fingerprint))
}

fn prepare_program(
    program: &Program,
    arguments: &Arguments,
    space: &Space,
    devices: &[Device],
) -> Result<(Prepared, String)> {
    note_inputs(&program.files, &program.args)?;
    let options = |variant, device| arguments.build_options(space, variant, device);
    let all = || {
        (0..space.variants())
            .flat_map(|variant| devices.iter().map(move |device| options(variant, device)))
    };
    // The others are built by the shard that needs them.
    let mut is_built = false;
    compiled(all().map_while(|options| {
        (!is_built).then(|| program.build(&options).inspect(|_| is_built = true))
    }))?;
    let last = &devices[devices.len() - 1];
    let lists: Vec<_> = (0..space.variants())
        .into_par_iter()
        .map(|variant| program.inputs(&options(variant, last)))
        .collect();
    let inputs = compiled(lists.into_iter())?.into_iter().flatten().flatten();
    let stamps: BTreeMap<_, _> = inputs.map(|path| (path.clone(), written(&path))).collect();

    let mut digest = IoWrapper(Sha256::new());
    for path in stamps.keys() {
        std::io::copy(&mut files::open(path)?, &mut digest)
            .map_err(|error| cannot("read", path, &error))?;
    }
    let clang = Survey::new(options(0, last)).find(Part::Clang).and_then(|found| found.version);
    let fingerprint =
        format!("{program:?}{:?}{clang:?}{:?}", options(0, last), digest.0.finalize());
    Ok((Prepared::Program(stamps), fingerprint))
}

impl Prepared {
    /// Each point reads these files again, so they must stay as they were.
    pub fn check_unchanged(&self) -> Result<()> {
        match self {
            Self::Simulated(variants, stamps) => {
                variants[0].workload().map_or(Ok(()), |it| it.check_data_unchanged(stamps))
            }
            Self::Program(stamps) => {
                match stamps.iter().find(|&(path, then)| written(path) != *then) {
                    Some((path, _)) => Err(Error::input(format!(
                        "`{}` has changed during the sweep",
                        path.display()
                    ))),
                    None => Ok(()),
                }
            }
        }
    }
}
