//! Dispatches a compute shader.

use super::{Array, Binder, Bound, Configure, Sampler, constants, new_word, textures, wrong};
use crate::{AddressMode, Arg, Error, Filter, Gpu, Kernel, Launch, Pointer, Result};
use fermisim_toolchain::compiler::interface::{Resource, ResourceKind, Shader};
use std::collections::BTreeMap;

/// Direct3D's limit, along each axis.
const MOST_GROUPS: u32 = 65_535;
/// Direct3D's default state.
const DEFAULT_SAMPLER: Sampler =
    Sampler { normalized: true, address: AddressMode::Clamp, filter: Filter::Linear };

impl Binder {
    /// Queues `groups` of `kernel`, with its resources and constants by their names.
    pub fn dispatch(
        &mut self,
        gpu: &mut Gpu,
        (kernel, shader): (&Kernel, &Shader),
        groups: [u32; 3],
        bound: &BTreeMap<String, Bound>,
        configure: Configure<'_>,
    ) -> Result<()> {
        check_model(gpu, shader, groups)?;
        check_names(shader, bound)?;
        let mut launch = configure(Launch::new(groups, shader.block).work_dimensions(3));
        for resource in &shader.resources {
            for argument in self.arguments(gpu, shader, resource, bound.get(&resource.name))? {
                launch = launch.arg(argument);
            }
        }
        for buffer in &shader.constant_buffers {
            launch = constants::fill(launch, kernel.module(), shader, buffer, bound)?;
        }
        // To dispatch no groups is allowed, and does nothing.
        if groups.contains(&0) { Ok(()) } else { gpu.launch(kernel, &launch) }
    }

    fn arguments(
        &mut self,
        gpu: &mut Gpu,
        shader: &Shader,
        Resource { name, kind }: &Resource,
        bound: Option<&Bound>,
    ) -> Result<Vec<Arg>> {
        let wrong = |problem: String| wrong(&shader.name, name, problem);
        Ok(match (*kind, bound) {
            (ResourceKind::Sampler, None) => vec![DEFAULT_SAMPLER.bits().into()],
            (ResourceKind::Sampler, Some(&Bound::Sampler(sampler))) => {
                vec![Sampler { normalized: true, ..sampler }.bits().into()]
            }
            (ResourceKind::Sampler, Some(_)) => return Err(wrong("takes a sampler".into())),
            (_, None) => return Err(wrong("is not bound".into())),
            (ResourceKind::Texture(kind), Some(bound)) => {
                textures::arguments(kind, bound).map_err(wrong)?.into()
            }
            (ResourceKind::Counter { .. }, Some(Bound::Counted(_, counter))) => {
                vec![(*counter).into()]
            }
            (ResourceKind::Counter { counts_down }, Some(Bound::Array(array))) => {
                vec![self.counter(gpu, shader, name, array, counts_down)?.into()]
            }
            (
                ResourceKind::Buffer { element_bytes, is_typed, scalar },
                Some(Bound::Array(array) | Bound::Counted(array, _)),
            ) => {
                if is_typed && array.element.is_some_and(|element| element.bytes() != 4) {
                    return Err(wrong("is a typed buffer, whose values have 32 bits".into()));
                }
                vec![
                    array.pointer.into(),
                    array.count(element_bytes, scalar).map_err(wrong)?.into(),
                ]
            }
            (_, Some(_)) => return Err(wrong("takes a buffer".into())),
        })
    }

    /// A buffer's own counter, which keeps its value from one launch to the next. A buffer that is first
    /// consumed starts full, and any other empty.
    fn counter(
        &mut self,
        gpu: &mut Gpu,
        shader: &Shader,
        name: &str,
        array: &Array,
        counts_down: bool,
    ) -> Result<Pointer> {
        let address = array.pointer.address();
        if let Some(&counter) = self.counters.get(&address) {
            return Ok(counter);
        }
        let length = shader.resources.iter().find_map(|resource| match resource.kind {
            ResourceKind::Buffer { element_bytes, .. } if resource.name == name => {
                Some((array.bytes / u64::from(element_bytes)) as u32)
            }
            _ => None,
        });
        let start = length.filter(|_| counts_down).unwrap_or(0);
        let counter = new_word(gpu, &format!("the counter of {name}"), start)?;
        self.counters.insert(address, counter);
        Ok(counter)
    }
}

/// Boards before Direct3D 11, which are those with no writable textures, run only `cs_4_0`.
fn check_model(gpu: &Gpu, shader: &Shader, groups: [u32; 3]) -> Result<()> {
    if groups.iter().any(|&count| count > MOST_GROUPS) {
        let message =
            format!("a dispatch has at most {MOST_GROUPS} groups an axis, not {groups:?}");
        return Err(Error::input(message).hint("spread them over two axes"));
    }
    let deep = (groups[2] > 1).then(|| "a grid that is more than one group deep".into());
    match shader.beyond_cs4.clone().or(deep) {
        Some(what) if !gpu.device().features().surfaces => Err(Error::refused(format!(
            "the {} runs only `cs_4_0`, and `{}` needs `cs_5_0` for {what}",
            gpu.device().title,
            shader.name
        ))
        .hint("use a Fermi, such as `gtx480`, or the `hd5870`")),
        _ => Ok(()),
    }
}

fn check_names(shader: &Shader, bound: &BTreeMap<String, Bound>) -> Result<()> {
    let constants = shader.constant_buffers.iter().flat_map(|buffer| {
        std::iter::once(&buffer.name).chain(buffer.members.iter().map(|member| &member.name))
    });
    let resources = shader.resources.iter().map(|resource| &resource.name);
    let known: Vec<&String> = resources.chain(constants).chain(&shader.unused).collect();
    match bound.keys().find(|name| !known.contains(name)) {
        Some(name) => {
            Err(Error::input(format!("`{}` has no resource or constant `{name}`", shader.name))
                .help(fermisim_isa::did_you_mean(name, known)))
        }
        None => Ok(()),
    }
}
