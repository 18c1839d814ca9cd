//! The probes of the memory system, as JSON, tables and charts.

use rastrum::unstable::probe::{FilterTime, L1Cache, Probe, ReadRate, SPLITS, TransferRates};
use rastrum::{Result, Size};
use serde_json::{Value, json};

use super::Findings;
use crate::chart::Chart;
use crate::console::{decimal, grouped};
use crate::table::Table;

const COPY_SIZES: [usize; 5] = [4 << 10, 64 << 10, 1 << 20, 8 << 20, 64 << 20];
const FILTERED_SIZE: Size = Size::new(1920, 1080);

pub fn device(probe: &Probe) -> Result<Findings> {
    let (name, caches) = (probe.device_name(), l1_caches(probe)?);
    let (mut json, mut table) = (json!({"device": name}), Table::new(1));
    for (key, value) in probe.properties()? {
        json[key] = value.into();
        table.row(match key.strip_suffix("_bytes") {
            Some(what) => [what.replace('_', " "), binary_size(value as usize)],
            None => [key.replace('_', " "), grouped(value)],
        });
    }
    let mut chart = Chart::new(&name, "share of the most shared memory", "KiB");
    for &L1Cache { shared_percent, bytes, .. } in &caches {
        table.row([format!("l1 cache at {shared_percent}% shared, measured"), binary_size(bytes)]);
        chart.add("measured", "L1 cache", format!("{shared_percent}%"), bytes as f64 / 1024.0);
    }
    table.row(["l1 hit, measured".into(), format!("{:.0} ns", caches[0].hit_ns)]);
    table.row(["l2 hit, measured".into(), format!("{:.0} ns", caches[0].miss_ns)]);
    json["l1_caches"] = caches_json(&caches);
    Ok(Findings { json, text: format!("{name}\n\n{table}"), chart })
}

pub fn transfer(probe: &Probe, sizes: &[usize]) -> Result<Findings> {
    let mut chart = Chart::new(probe.device_name(), "size", "GB/s");
    let mut rows = Vec::new();
    for rates in probe.transfers(if sizes.is_empty() { &COPY_SIZES } else { sizes })? {
        let TransferRates { memory, bytes, to_device, to_host, both, host_write, host_read } =
            rates;
        let mut row = json!({"memory": memory.name(), "bytes": bytes});
        for (way, rate) in [
            ("to_device", to_device),
            ("to_host", to_host),
            ("both", both),
            ("host_write", host_write),
            ("host_read", host_read),
        ] {
            chart.add(way.replace('_', " "), memory.name(), binary_size(bytes), rate);
            row[format!("{way}_gb_per_s")] = rate.into();
        }
        rows.push(row);
    }
    let json = json!({"device": probe.device_name(), "transfers": rows});
    Ok(Findings { json, text: chart.to_string(), chart })
}

pub fn reads(probe: &Probe, sizes: &[usize]) -> Result<Findings> {
    let sizes = if sizes.is_empty() { probe.default_working_sets()? } else { sizes.to_vec() };
    let (rates, caches) = (probe.reads(&sizes)?, l1_caches(probe)?);
    let mut chart = Chart::new(probe.device_name(), "working set", "GB/s");
    let mut rows = Vec::new();
    for cache in &caches {
        for rate in rates.iter().filter(|rate| rate.shared_percent == cache.shared_percent) {
            let ReadRate { space, access, shared_percent, bytes, gigabytes_per_second } = *rate;
            let panel =
                format!("{access}, {shared_percent}% shared, L1 {}", binary_size(cache.bytes));
            chart.add(panel, space, binary_size(bytes), gigabytes_per_second);
            rows.push(json!({"space": space, "access": access, "shared_percent": shared_percent,
                "bytes": bytes, "gb_per_s": gigabytes_per_second}));
        }
    }
    let json =
        json!({"device": probe.device_name(), "l1_caches": caches_json(&caches), "reads": rows});
    Ok(Findings { json, text: chart.to_string(), chart })
}

pub fn filter(probe: &Probe) -> Result<Findings> {
    let title = format!("{}, making {FILTERED_SIZE}", probe.device_name());
    let mut chart = Chart::new(title, "filter", "ms");
    let mut rows = Vec::new();
    for FilterTime { taps, scale, samples, weights, is_default, ms } in
        probe.filter(FILTERED_SIZE)?
    {
        let step = format!(
            "{taps}x{taps}{}",
            if scale > 1 { format!(", ssaa {scale}") } else { String::new() }
        );
        chart.add(format_args!("{weights} weights"), samples, step, ms);
        rows.push(json!({"taps": taps, "ssaa": scale, "samples": samples, "weights": weights,
            "default": is_default, "ms": ms}));
    }
    let used = rows.iter().find(|row| row["default"] == true).map_or(String::new(), |row| {
        let [samples, weights] =
            ["samples", "weights"].map(|key| row[key].as_str().unwrap_or_default());
        format!("Frames use {samples} memory and {weights} weights.")
    });
    let json = json!({"device": probe.device_name(), "size": [FILTERED_SIZE.width, FILTERED_SIZE.height], "filters": rows});
    Ok(Findings { json, text: format!("{chart}\n{used}"), chart })
}

fn l1_caches(probe: &Probe) -> Result<Vec<L1Cache>> {
    SPLITS.into_iter().map(|percent| probe.l1_cache(percent)).collect()
}

fn caches_json(caches: &[L1Cache]) -> Value {
    let entry = |&L1Cache { shared_percent, bytes, hit_ns, miss_ns }: &L1Cache| json!({"shared_percent": shared_percent, "bytes": bytes, "hit_ns": hit_ns, "miss_ns": miss_ns});
    caches.iter().map(entry).collect()
}

/// `1536` as `1.5 KiB`.
fn binary_size(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(3);
    let number = decimal(bytes as f64 / f64::from(1 << (10 * power)));
    format!("{number} {}", ["B", "KiB", "MiB", "GiB"][power as usize])
}
