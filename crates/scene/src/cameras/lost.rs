//! Views whose tracking was lost. ScanNet, for one, fills their poses with infinities.

use serde_json::Value;

/// The views that are skipped.
pub struct Lost {
    /// Whether they are, rather than being errors.
    pub skips: bool,
    /// Each one's place in the file's list, and its name.
    pub views: Vec<(usize, String)>,
}

impl Lost {
    /// Whether `view` is to be read. If not, it is noted. Its pose is under some of `keys`.
    pub fn keeps(&mut self, index: usize, view: &Value, keys: &[&str]) -> bool {
        let is_lost = self.skips && keys.iter().any(|&key| holds_non_finite(&view[key]));
        if is_lost {
            let name = ["name", "file_path"].iter().find_map(|&key| view[key].as_str());
            self.views.push((index, name.unwrap_or_default().into()));
        }
        !is_lost
    }
}

/// The JSON reader leaves an empty list of such a number. JavaScript writes a null.
fn holds_non_finite(value: &Value) -> bool {
    let is_mark = |item: &Value| item.is_null() || item.as_array().is_some_and(Vec::is_empty);
    match value {
        Value::Array(items) => items.iter().any(|item| is_mark(item) || holds_non_finite(item)),
        Value::Object(_) => holds_non_finite(&value["data"]),
        Value::String(words) => words.split_whitespace().any(|word| {
            let name = word.trim_start_matches(['+', '-', '.']).to_lowercase();
            ["inf", "infinity", "nan"].contains(&name.as_str())
        }),
        _ => false,
    }
}
