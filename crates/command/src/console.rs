//! Results go to standard output, and all else to standard error. Neither can panic.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use rastrum::{Error, Result};
use serde::{Serialize, Serializer};

/// Prints a command's result in the form that the user chose.
#[derive(Clone, Copy)]
pub struct Console {
    pub json: bool,
}

impl Console {
    /// Prints `for_scripts` as JSON, or else `for_people`.
    pub fn result(self, for_scripts: &impl Serialize, for_people: impl Display) -> Result<()> {
        let text = if self.json { to_json(for_scripts) } else { for_people.to_string() };
        let mut stdout = io::stdout().lock();
        match writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush()) {
            // A reader such as `head` that has seen enough is no failure of the command.
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::Write { path: "standard output".into(), cause })
            }
            _ => Ok(()),
        }
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results hold only strings, numbers and lists")
}

/// Serializes named values as a JSON object, in their order.
pub fn as_object<S: Serializer>(
    entries: &[(impl Serialize, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(name, value)| (name, value)))
}

/// Prints one line of progress.
pub fn note(message: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", one_line(message));
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn report(error: &Error) {
    let message = format!("error: {error}");
    match error {
        // A compiler's log keeps its lines.
        Error::Compile(_) => message.lines().for_each(note),
        _ => note(message),
    }
}

/// Escapes the control characters that a name from a file may hold, so that it cannot break a
/// line or command the terminal.
pub fn one_line(message: impl Display) -> String {
    let mut line = String::new();
    for letter in message.to_string().chars() {
        if letter.is_control() {
            line.extend(letter.escape_default());
        } else {
            line.push(letter);
        }
    }
    line
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Milliseconds to about three digits, and never finer than a tenth of a microsecond.
pub fn milliseconds(ms: f64) -> String {
    let decimals = [100.0, 10.0, 1.0, 0.1].iter().take_while(|&&bound| ms.abs() < bound).count();
    format!("{ms:.decimals$}")
}

/// Four significant digits.
pub fn decimal(value: f64) -> String {
    format!("{value:.3e}").parse().unwrap_or(value).to_string()
}

#[test]
fn numbers_are_easy_to_read() {
    assert_eq!([0.003_921_568, 0.0, 12_345.6].map(decimal), ["0.003922", "0", "12350"]);
    assert_eq!([7, 1000, 892_000_045].map(grouped), ["7", "1,000", "892,000,045"]);
    assert_eq!(
        [1403.2, 22.04, 4.061, 0.0284].map(milliseconds),
        ["1403", "22.0", "4.06", "0.0284"]
    );
}
