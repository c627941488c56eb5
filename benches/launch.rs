//! What a small launch costs from Rust. `benches/launch.py` is the same in Python.

use fermisim::{Device, Gpu, Launch, Options, Result, Stream};
use std::time::Instant;

const LAUNCHES: u32 = 2000;

fn least_microseconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..5 {
        let start = Instant::now();
        (0..LAUNCHES).try_for_each(|_| work())?;
        least = least.min(1e6 * start.elapsed().as_secs_f64() / f64::from(LAUNCHES));
    }
    Ok(least)
}

fn main() -> Result<()> {
    let mut options = Options::default();
    options.jobs = 1;
    let mut gpu = Gpu::with_options(&Device::named("gtx480")?, &options)?;
    let saxpy = gpu.load("saxpy.ptx", include_str!("../examples/saxpy.ptx"))?.kernel("saxpy")?;
    let launch = |x, y| Launch::new(1, 256).arg(256).arg(2.0).arg(x).arg(y);
    let (x, y) = (gpu.upload("x", &[1.0_f32; 256])?, gpu.upload("y", &[1.0_f32; 256])?);
    let on_device = least_microseconds(|| {
        gpu.launch(&saxpy, &launch(x, y))?;
        gpu.synchronize()
    })?;
    println!("launch and wait: {on_device:.1} µs");

    let host = gpu.allocate_host("host", 1024)?;
    let on_host = least_microseconds(|| {
        let [x, y] = [gpu.allocate("x", 1024)?, gpu.allocate("y", 1024)?];
        gpu.copy_pageable(x, host, 1024, Stream::DEFAULT)?;
        gpu.copy_pageable(y, host, 1024, Stream::DEFAULT)?;
        gpu.launch(&saxpy, &launch(x, y))?;
        [x, y].into_iter().try_for_each(|array| {
            gpu.copy_pageable(host, array, 1024, Stream::DEFAULT)?;
            gpu.free(array)
        })
    })?;
    println!("with two arrays copied in and back: {on_host:.1} µs");
    Ok(())
}
