//! Loads a file several times and prints the shortest time in seconds. `tools/load_benchmark.py`
//! compares that with other loaders.

use std::error::Error;
use std::time::Instant;

use rastrum_scene::{LoadOptions, load};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, repeats, parts] = &arguments[..] else {
        return Err("usage: load_time FILE REPEATS geometry|textures".into());
    };
    let mut options = LoadOptions::default();
    options.textures = parts == "textures";
    let mut shortest = f64::INFINITY;
    for _ in 0..repeats.parse()? {
        let start = Instant::now();
        let _loaded = load(path, &options)?;
        shortest = shortest.min(start.elapsed().as_secs_f64());
    }
    println!("{shortest}");
    Ok(())
}
