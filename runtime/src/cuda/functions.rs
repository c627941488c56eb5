//! What a program can ask about a kernel: its attributes and its occupancy.

use super::Call;
use super::calls::Api;
use super::library::OWN_ABI;
use super::status::{Code, Status, require};
use fermisim_sim::driver::answer;
use fermisim_sim::trace::{KernelQuestion, Question, Topic};
use fermisim_sim::{Device, Kernel};
use fermisim_toolchain::fatbin;

pub fn register(api: &mut Api) {
    api.add("cudaFuncSetCacheConfig cuFuncSetCacheConfig", set_cache);
    api.add("cudaFuncGetAttributes", all_attributes);
    api.add("cudaFuncSetAttribute cuFuncSetAttribute", set_attribute);
    api.add("cuFuncGetAttribute", one_attribute);
    for api_prefix in ["cuda", "cu"] {
        let name = format!("{api_prefix}OccupancyMaxActiveBlocksPerMultiprocessor");
        api.add(&format!("{name} {name}WithFlags"), active_blocks);
    }
    api.add("cudaOccupancyMaxPotentialBlockSize", best_block);
}

/// The attributes that differ between boards: their numbers, their names, and what they tell.
const ASKED: [(usize, &str, Topic); 2] =
    [(0, "maxThreadsPerBlock", Topic::LargestBlock), (4, "numRegs", Topic::Registers)];

/// A question about blocks of any size, with no dynamic shared memory.
fn about(topic: Topic) -> KernelQuestion {
    KernelQuestion { topic, threads: u32::MAX, dynamic_shared_bytes: 0, prefers_l1: false }
}

/// In the order of `CUfunction_attribute`.
fn attributes(device: &Device, kernel: &Kernel, ptx_version: Option<u32>) -> [u32; 9] {
    let cc = device.reported_capability();
    let version = u32::from(10 * cc.major() + cc.minor());
    [
        answer(device, kernel, about(Topic::LargestBlock)),
        kernel.shared_bytes(),
        kernel.constant_bytes(),
        kernel.local_bytes(),
        kernel.registers(),
        ptx_version.unwrap_or(version),
        version,
        0,
        device.shared_bytes.saturating_sub(kernel.shared_bytes()),
    ]
}

impl Call<'_> {
    fn described_kernel(&mut self, function: u64) -> Status<Kernel> {
        self.function(function)?.is_count_known = true;
        self.kernel(function)
    }

    fn attributes(&mut self, function: u64) -> Status<[u32; 9]> {
        let kernel = self.described_kernel(function)?;
        let module = self.function(function)?.named.module;
        // By this a library's host code learns what `__CUDA_ARCH__` its kernels were given.
        let (image, device) = (self.process.registry.image(module), self.gpu.device());
        let version = |image| fatbin::architecture_for(image, device.reported_capability()).ok();
        Ok(attributes(device, &kernel, image.and_then(version)))
    }

    /// The answer to a `question` about a kernel, which this call gives as `name`.
    fn ask(&mut self, function: u64, name: &str, question: KernelQuestion) -> Status<u32> {
        let kernel = self.described_kernel(function)?;
        let answer = answer(self.gpu.device(), &kernel, question);
        let question = Question::Kernel(kernel.name().into(), question);
        self.note_answer(|| name.into(), question, answer.into());
        Ok(answer)
    }

    fn about_occupancy(
        &mut self,
        function: u64,
        threads: u32,
        shared: u64,
    ) -> Status<KernelQuestion> {
        let dynamic_shared_bytes = shared.try_into().unwrap_or(u32::MAX);
        let prefers_l1 = self.prefers_l1(function)?;
        Ok(KernelQuestion { topic: Topic::BlocksPerSm, threads, dynamic_shared_bytes, prefers_l1 })
    }
}

fn set_cache(call: &mut Call<'_>, function: u64, preference: u32) -> Status {
    require(preference <= 3, Code::InvalidValue)?;
    call.function(function)?.cache_preference = preference;
    Ok(())
}

/// Later chips must be asked for much dynamic shared memory. Here a kernel may have all there is.
fn set_attribute(call: &mut Call<'_>, function: u64, attribute: u32, value: i32) -> Status {
    const MOST_DYNAMIC_SHARED: u32 = 8;
    const SHARED_CARVEOUT: u32 = 9;
    let kernel = call.kernel(function)?;
    let room = call.gpu.device().shared_bytes.saturating_sub(kernel.shared_bytes());
    match attribute {
        MOST_DYNAMIC_SHARED if value as u32 > room => Err(Code::InvalidValue.because(format!(
            "a block of this kernel has room for {room} dynamic bytes, not {value}"
        ))),
        MOST_DYNAMIC_SHARED => Ok(()),
        SHARED_CARVEOUT => require((-1..=100).contains(&value), Code::InvalidValue),
        _ => Err(Code::InvalidValue.into()),
    }
}

fn all_attributes(call: &mut Call<'_>, structure: u64, function: u64) -> Status {
    let [threads, shared, constant, local, rest @ ..] = call.attributes(function)?;
    for (_, name, topic) in ASKED {
        call.ask(function, name, about(topic))?;
    }
    call.client.write(structure, [shared, constant, local].map(u64::from))?;
    call.client.write(structure + 24, threads)?;
    call.client.write(structure + 28, rest)?;
    if call.process.abi == OWN_ABI { Ok(()) } else { call.client.write(structure + 48, -1_i32) }
}

fn one_attribute(call: &mut Call<'_>, value: u64, number: u32, function: u64) -> Status {
    let all = call.attributes(function)?;
    if let Some(&(_, name, topic)) = ASKED.iter().find(|asked| asked.0 == number as usize) {
        call.ask(function, name, about(topic))?;
    }
    call.client.write(value, *all.get(number as usize).ok_or(Code::InvalidValue)?)
}

fn active_blocks(
    call: &mut Call<'_>,
    blocks: u64,
    function: u64,
    threads: i32,
    shared: u64,
) -> Status {
    require(threads > 0, Code::InvalidValue)?;
    let question = call.about_occupancy(function, threads as u32, shared)?;
    let active = call.ask(function, "numBlocks", question)?;
    call.client.write(blocks, active)
}

fn best_block(
    call: &mut Call<'_>,
    grid: u64,
    block: u64,
    function: u64,
    shared: u64,
    limit: i32,
) -> Status {
    let most = if limit > 0 { limit as u32 } else { u32::MAX };
    let question = call.about_occupancy(function, most, shared)?;
    let results = [(grid, "minGridSize", Topic::BestGrid), (block, "blockSize", Topic::BestBlock)];
    for (place, name, topic) in results {
        let best = call.ask(function, name, KernelQuestion { topic, ..question })?;
        call.client.write(place, best)?;
    }
    Ok(())
}
