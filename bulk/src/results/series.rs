//! Counters over time, as the rates and means that people read.

use fermisim_sim::Device;
use fermisim_sim::probe::{Counter, Interval, Population, Series};
use std::io::{self, BufWriter, Write};

pub struct Metric {
    pub name: &'static str,
    /// `None` where there was nothing to measure.
    pub of: fn(&Interval, &Device) -> Option<f64>,
}

fn gigabytes_a_second(interval: &Interval, bytes: Counter, device: &Device) -> Option<f64> {
    Some(interval.counters[bytes] as f64 / interval.cycles as f64 * device.shader_mhz / 1000.0)
}

/// `docs/parts.md` says what each means.
pub const METRICS: [Metric; 11] = [
    Metric {
        name: "issue_rate",
        of: |it, _| Some(it.counters[Counter::WarpInstructions] as f64 / it.cycles as f64),
    },
    Metric {
        name: "resident_warps",
        of: |it, device| Some(it.mean(Population::Warps) / f64::from(device.sms)),
    },
    Metric { name: "l1_hit_rate", of: |it, _| it.hit_rate(Counter::L1Hits, Counter::L1Misses) },
    Metric { name: "l2_hit_rate", of: |it, _| it.hit_rate(Counter::L2Hits, Counter::L2Misses) },
    Metric {
        name: "texture_hit_rate",
        of: |it, _| it.hit_rate(Counter::TextureHits, Counter::TextureMisses),
    },
    Metric {
        name: "dram_read_gbs",
        of: |it, device| gigabytes_a_second(it, Counter::DramReadBytes, device),
    },
    Metric {
        name: "dram_write_gbs",
        of: |it, device| gigabytes_a_second(it, Counter::DramWriteBytes, device),
    },
    Metric { name: "requests", of: |it, _| Some(it.mean(Population::Requests)) },
    Metric { name: "sm_queue", of: |it, _| Some(it.mean(Population::StalledRequests)) },
    Metric { name: "partition_queue", of: |it, _| Some(it.mean(Population::PartitionQueue)) },
    Metric { name: "dram_queue", of: |it, _| Some(it.mean(Population::DramQueue)) },
];

/// More digits would say nothing.
pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// The names of the values in a [`row`].
pub fn columns() -> impl Iterator<Item = &'static str> {
    let first = ["start_us", "end_us", "cycles", "warp_instructions"];
    first.into_iter().chain(METRICS.iter().map(|metric| metric.name))
}

pub fn row(interval: &Interval, device: &Device) -> impl Iterator<Item = Option<f64>> {
    let first = [
        interval.start as f64 / device.shader_mhz,
        interval.end as f64 / device.shader_mhz,
        interval.cycles as f64,
        interval.counters[Counter::WarpInstructions] as f64,
    ];
    let metrics = METRICS.iter().map(|metric| (metric.of)(interval, device));
    first.into_iter().map(Some).chain(metrics).map(|value| value.map(rounded))
}

pub fn write_csv(out: &mut dyn Write, series: &Series, device: &Device) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    writeln!(out, "{}", columns().collect::<Vec<_>>().join(","))?;
    for interval in &series.intervals {
        let cell = |value: Option<f64>| value.map_or(String::new(), |value| value.to_string());
        writeln!(out, "{}", row(interval, device).map(cell).collect::<Vec<_>>().join(","))?;
    }
    out.flush()
}
