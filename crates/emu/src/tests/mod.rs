//! Shows that the emulator computes what CUDA documents and catches what it claims to.

use std::collections::BTreeSet;
use std::thread;

use rastrum_kernels::Span;

use super::*;
use crate::memory::POISON;

const BLOCKS: u32 = 2;
const THREADS: u32 = 64;
const WORDS: usize = (BLOCKS * THREADS) as usize;

fn kernel(name: &str) -> &'static Kernel {
    let name = format!("self_test_{name}").leak();
    Box::leak(Box::new(Kernel { name, path: "kernels.cu", defines: &[], threads: THREADS }))
}

/// Runs a kernel of `kernels.cu` on fresh memory, and returns one word for each thread.
fn run(name: &str, seed: u64) -> Result<Vec<u32>> {
    let device = Emulator::new(seed);
    let address = device.allocate(4 * WORDS)?;
    device.run(&[Launch::new(kernel(name), BLOCKS, &Span::<u32>::new(address, WORDS))])?;
    let mut bytes = [0; 4 * WORDS];
    device.download(address, &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn for_each_thread(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..BLOCKS * THREADS).map(|index| word(index % THREADS)).collect()
}

#[track_caller]
fn assert_fails(name: &str, parts: &[&str]) {
    let message = run(name, 0).unwrap_err().to_string();
    assert!(parts.iter().chain([&name]).all(|part| message.contains(part)), "{message}");
}

/// The site of the line of `kernels.cu` that holds `text`.
fn site_of(text: &str) -> String {
    let index = include_str!("kernels.cu").lines().position(|line| line.contains(text));
    format!("kernels.cu:{}", index.unwrap() + 1)
}

#[test]
fn warp_operations_give_cudas_results() {
    for seed in 0..20 {
        assert_eq!(run("whole_warp_operations", seed).unwrap(), [10; WORDS]);
    }
}

#[test]
fn warp_operations_respect_masks_and_exited_lanes() {
    let expected = for_each_thread(|thread| if thread % 32 < 24 { POISON } else { 0 });
    for seed in 0..20 {
        assert_eq!(run("partial_warp_operations", seed).unwrap(), expected);
    }
}

#[test]
fn arithmetic_gives_cudas_results() {
    assert_eq!(run("arithmetic", 0).unwrap(), [1; WORDS]);
}

#[test]
fn a_missing_barrier_changes_the_result() {
    let expected = for_each_thread(|thread| 63 - thread);
    let is_right = |name, seed| run(name, seed).unwrap() == expected;
    assert!((0..50).all(|seed| is_right("with_barrier", seed)));
    assert!((0..50).filter(|&seed| is_right("without_barrier", seed)).count() < 5);
}

#[test]
fn lanes_do_not_run_in_lockstep() {
    let in_lockstep = for_each_thread(|thread| thread & !1);
    assert!(
        (0..50).filter(|&seed| run("assumes_lockstep", seed).unwrap() == in_lockstep).count() < 10
    );
}

#[test]
fn the_seed_alone_decides_the_order() {
    let order = |seed| run("arrival_order", seed).unwrap();
    assert_eq!(order(1), order(1));
    let warps_in_one_slot: BTreeSet<_> = (0..50).map(|seed| order(seed)[5] / 32).collect();
    assert_eq!(warps_in_one_slot.len(), 4);
}

#[test]
fn fresh_memory_is_poison() {
    assert_eq!(run("reads_fresh_shared", 0).unwrap(), [POISON; WORDS]);
    assert_eq!(run("reads_fresh_global", 0).unwrap(), [POISON + 1; WORDS]);
}

#[test]
fn accesses_out_of_bounds_are_reported() {
    assert_fails("overruns_span", &["block 1, thread 63, common/base.cuh:", "index < length"]);
    assert_fails("overruns_shared", &["thread 63", &site_of("OUT = slots[threadIdx.x];")]);
    assert_fails("overruns_pointer", &["after an allocation of 512 bytes"]);
    assert_fails("underruns_pointer", &["before an allocation of 512 bytes"]);
}

#[test]
fn what_a_gpu_treats_differently_is_reported() {
    assert_fails("shifts_too_far", &["shift is", &site_of("1u << (LANE + 1)")]);
    assert_fails("loads_misaligned", &["address is aligned"]);
}

#[test]
fn faulty_synchronisation_is_reported() {
    let site = site_of("if (LANE < 16) __syncwarp()");
    assert_fails("deadlocks", &["deadlock: thread 0", &site, "but thread 16", "SyncThreads"]);
    assert_fails("diverges_at_barrier", &["divergent barrier", "thread 32"]);
    assert_fails("leaves_itself_out", &["leaves out this lane"]);
}

#[test]
fn faulty_host_calls_are_refused() {
    let device = Emulator::new(0);
    let address = device.allocate(10).unwrap();
    assert_eq!(address % 256, 0);
    device.upload(address + 2, &[0; 8]).unwrap();
    assert!(device.upload(address + 3, &[0; 8]).is_err());
    assert!(device.download(address - 1, &mut [0]).is_err());
    device.free(address);
    assert!(device.download(address, &mut [0]).is_err());
    assert!(matches!(device.allocate(usize::MAX), Err(Error::OutOfMemory { .. })));
    assert!(device.run(&[Launch::new(kernel("arithmetic"), 1, &0u32)]).is_err());
}

#[test]
fn host_threads_share_nothing_and_outlive_faults() {
    let expected = for_each_thread(|thread| 63 - thread);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for seed in 0..200 {
                    assert!(run("overruns_shared", seed).is_err());
                    assert_eq!(run("with_barrier", seed).unwrap(), expected);
                    assert_eq!(run("reads_fresh_shared", seed).unwrap(), [POISON; WORDS]);
                }
            });
        }
    });
}
