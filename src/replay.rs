//! Records a trace, and times one on a device.

use crate::files::NewFile;
use crate::outcome::{Outcome, Problem};
use crate::{Device, Error, Gpu, Options, Result, files};
use fermisim_traces::{Origin, Trace, TraceWriter};
use std::path::Path;
use std::sync::Arc;

pub struct Recording(Arc<TraceWriter<NewFile>>);

impl Recording {
    /// Call it before `gpu` is given any work.
    pub fn start(gpu: &mut Gpu, path: &Path) -> Result<Self> {
        gpu.device().refuse_radeon("recording a trace")?;
        let writer = Arc::new(TraceWriter::new(NewFile::create(path)?)?);
        gpu.start_recording(writer.clone());
        Ok(Self(writer))
    }

    pub fn finish(self, gpu: &mut Gpu) -> Result<()> {
        self.0.finish(gpu.finish_recording()?)?.finish()
    }
}

/// Keeps outputs off a trace's files, and hands each note about it to `show_note`.
pub fn acknowledge(origin: &Origin, show_note: fn(&str)) -> Result<()> {
    files::note_inputs(&origin.files)?;
    origin.notes.iter().for_each(|note| show_note(note));
    Ok(())
}

pub fn open(path: &Path, show_note: fn(&str)) -> Result<Trace> {
    let (trace, origin) = fermisim_traces::open(path)?;
    acknowledge(&origin, show_note)?;
    Ok(trace)
}

/// A GPU that lowers the trace's kernels as they were recorded, unless the options say otherwise.
pub fn gpu_for(trace: &Trace, device: &Device, mut options: Options) -> Result<Gpu> {
    options.max_registers = options.max_registers.or(trace.program.max_registers);
    Gpu::with_options(device, &options)
}

/// Its warnings go to `show_warning` as soon as they are known.
pub fn simulate(trace: &Trace, gpu: &mut Gpu, show_warning: impl Fn(&Error)) -> Result<Outcome> {
    let (make_calls, mut warnings) = gpu.prepare_replay(&trace.program, trace.source())?;
    warnings.iter().for_each(&show_warning);
    let outcome = Outcome::measure(gpu, make_calls)?;
    warnings.extend(gpu.driver().unmatched_choices().into_iter().inspect(show_warning));
    Ok(Outcome { warnings: warnings.iter().map(Problem::from).collect(), ..outcome })
}
