//! Finds the `__shared__` variables of a source, which C++ cannot enumerate.

/// Follows each `__shared__` declaration with a statement that poisons its variables once in each
/// block. Line numbers stay as they are.
pub fn add_poisoning(source: &str) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for (start, _) in source.match_indices("__shared__") {
        let line_start = source[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let in_block_comment = source[..start].rfind("/*") > source[..start].rfind("*/");
        if in_block_comment || source[line_start..start].contains("//") {
            continue;
        }
        let found = declared_names(&source[start..]).filter(|_| start >= copied);
        let Some((names, length)) = found else { continue };
        result += &source[copied..start + length];
        copied = start + length;
        result.extend(names.iter().map(|name| format!(" EMULATOR_POISON({name})")));
    }
    result + &source[copied..]
}

/// The names that the declaration at the start of `text` declares, and its length.
fn declared_names(text: &str) -> Option<(Vec<&str>, usize)> {
    let mut names = Vec::new();
    let (mut brackets, mut angles) = (0, 0);
    let mut word = 0..0;
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' => brackets += 1,
            ')' | ']' | '}' => brackets -= 1,
            _ if brackets > 0 => {}
            '<' => angles += 1,
            '>' => angles -= 1,
            _ if angles > 0 => {}
            ',' | ';' => {
                names.push(&text[word.clone()]);
                if character == ';' {
                    return Some((names, at + 1));
                }
            }
            '_' | '0'..='9' | 'a'..='z' | 'A'..='Z' => {
                word = if word.end == at { word.start } else { at }..at + 1;
            }
            _ => {}
        }
    }
    None
}
