//! The vertices' properties as a user's channels.

use std::collections::BTreeMap;

use rastrum_core::Channel;

use super::table::{Column, Table};
use crate::Parsed;
use crate::context::Context;
use crate::text::quoted;

/// Those that the options ask for and `table` has, with their numbers as they are stored.
pub fn read(table: &Table, context: &mut Context) -> Parsed<BTreeMap<String, Channel>> {
    context.channel_names.extend(table.element.properties.iter().map(|it| it.name.clone()));
    let mut channels = BTreeMap::new();
    for name in &context.options.channels {
        let columns = columns_of(table, &name.to_lowercase());
        if !columns.is_empty() {
            channels.insert(name.clone(), channel(table, name, &columns)?);
        }
    }
    Ok(channels)
}

/// The scalar or the list `name`, or else the scalars `name_0`, `name_1` and so on.
fn columns_of<'a>(table: &'a Table, name: &str) -> Vec<&'a Column<'a>> {
    match table.find(&[name], false).or(table.find(&[name], true)) {
        Some((_, column)) => vec![column],
        None => (0..table.element.properties.len())
            .map_while(|index| Some(table.find(&[&format!("{name}_{index}")], false)?.1))
            .collect(),
    }
}

fn channel(table: &Table, name: &str, columns: &[&Column]) -> Parsed<Channel> {
    let (length, mut values) = (columns[0].length(0), Vec::new());
    for row in 0..table.element.count {
        if length == 0 || columns[0].length(row) != length {
            let fault = format!("the lists {} must be of one length, and not empty", quoted(name));
            return Err(table.locate(row, fault));
        }
        for column in columns {
            values.extend((0..length).map(|item| column.item(row, item) as f32));
        }
    }
    Ok(Channel::new((length * columns.len()) as u32, values))
}
