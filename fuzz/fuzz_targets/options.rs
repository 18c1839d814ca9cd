//! The value of an option, given to each of the parsers for such values.
#![no_main]

// The command needs every back end, so its parsers are compiled alone, with stand-in imports.
extern crate glam;
extern crate self as rastrum;
use rastrum_core::{Error, Exposure, Result, Size};
mod unstable {
    pub use rastrum_image as image;
}
#[allow(dead_code)]
#[path = "../../crates/command/src/options/time.rs"]
mod time;
#[allow(dead_code)]
#[path = "../../crates/command/src/options/values.rs"]
mod values;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (values::point(text), values::count_range(text), values::byte_count(text));
    let _ = (values::seconds(text), values::pixel(text), values::background(text));
    let _ = (text.parse::<Size>(), text.parse::<Exposure>());
    if let Ok([least, most]) = values::range(text) {
        assert!(least.is_finite() && most.is_finite() && least <= most);
    }
    if let Ok(time::Time { range: Some(range), .. }) = text.parse()
        && range.frames < 100
        && let Ok(moments) = range.moments(Some(2.0))
    {
        assert!(moments.len() == range.frames && moments.iter().all(|it| it.is_finite()));
    }
});

rastrum_fuzz::mutate_numbers!();
