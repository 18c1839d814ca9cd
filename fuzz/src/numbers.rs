//! A mutator for text formats, where changing bytes at random seldom gives a telling number.

const EDGES: &str = "0 1 2 3 4 -1 -0.0 0.5 255 65536 16777216 2147483648 4294967295 4294967296 \
                     18446744073709551615 1e-320 1e-45 3e38 1e39 1e308 -1e308 nan inf";

/// Gives a target `mutate_text` as its mutator.
#[macro_export]
macro_rules! mutate_numbers {
    () => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate_text(data, size, most, seed)
        });
    };
}

/// Half of the time, replaces one number in `data[..size]` by one at the edge of a range. Returns
/// the new size, which is at most `most`.
pub fn mutate_text(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let begins = |&at: &usize| data[at].is_ascii_digit() && b" \n[,:=/".contains(&data[at - 1]);
    let start = rng.choice(Vec::from_iter((1..size).filter(begins))).filter(|_| rng.bool());
    let edge = rng.choice(Vec::from_iter(EDGES.split(' '))).unwrap_or_default().as_bytes();
    let Some(start) = start.filter(|_| size + edge.len() <= most) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    };
    let length = data[start..size].iter().take_while(|it| b"0123456789.e-".contains(it)).count();
    data.copy_within(start + length..size, start + edge.len());
    data[start..][..edge.len()].copy_from_slice(edge);
    size - length + edge.len()
}
