//! Changing TOML text in place.

use backburn_core::text;
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::document::{ListStep, Object};

fn document(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", text::visible(error.message().trim()), before.matches('\n').count() + 1)
    })
}

pub(super) fn parse(text: &str) -> Result<Object, String> {
    Ok(object(document(text)?.as_table()))
}

pub(super) fn rewrite(text: &str, wanted: &Object, newline: &str) -> Result<String, String> {
    let mut document = document(text)?;
    update_table(document.as_table_mut(), wanted, false);
    // The library ends every line, the last too, with a bare line feed.
    let mut edited = document.to_string().replace("\r\n", "\n");
    if !text.is_empty() && !text.ends_with('\n') && edited.ends_with('\n') {
        edited.pop();
    }
    Ok(edited.replace('\n', newline))
}

fn object(table: &dyn TableLike) -> Object {
    table.iter().map(|(key, item)| (key.to_owned(), item_json(item))).collect()
}

fn item_json(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => json(value),
        Item::Table(table) => object(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| object(table)).collect(),
    }
}

fn json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::Float(number) => (*number.value()).into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        toml_edit::Value::Datetime(time) => time.value().to_string().into(),
        toml_edit::Value::Array(items) => items.iter().map(json).collect(),
        toml_edit::Value::InlineTable(table) => object(table).into(),
    }
}

/// backburn writes no nulls or fractions.
fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key, inline(value))).collect(),
        _ => value.as_i64().map_or_else(|| value.as_str().unwrap_or_default().into(), Into::into),
    }
}

fn section(fields: &Object) -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    update_table(&mut table, fields, false);
    table
}

fn update_table(table: &mut dyn TableLike, wanted: &Object, is_inline: bool) {
    for gone in object(table).keys().filter(|key| !wanted.contains_key(*key)) {
        table.remove(gone);
    }
    for (key, value) in wanted {
        if let Some(item) = table.get_mut(key) {
            update(item, value);
            continue;
        }
        let item = match value {
            Value::Object(fields) if !is_inline => Item::Table(section(fields)),
            Value::Array(items) if !is_inline && items.first().is_some_and(Value::is_object) => {
                Item::ArrayOfTables(items.iter().filter_map(Value::as_object).map(section).collect())
            }
            _ => Item::Value(inline(value)),
        };
        table.insert(key, item);
    }
}

fn update(item: &mut Item, wanted: &Value) {
    match (item, wanted) {
        (item, _) if item_json(item) == *wanted => {}
        (Item::Table(table), Value::Object(fields)) => {
            let is_dotted = table.is_dotted();
            update_table(table, fields, is_dotted);
        }
        (Item::Value(toml_edit::Value::InlineTable(table)), Value::Object(fields)) => update_table(table, fields, true),
        (Item::Value(toml_edit::Value::Array(array)), Value::Array(items)) => update_array(array, items),
        (Item::ArrayOfTables(tables), Value::Array(items)) => {
            let mut old: Vec<_> = tables.iter().cloned().collect();
            let has_same_length = old.len() == items.len();
            tables.clear();
            for fields in items.iter().filter_map(Value::as_object) {
                let same =
                    if has_same_length { Some(0) } else { old.iter().position(|table| object(table) == *fields) };
                let mut table = same.map_or_else(Table::new, |index| old.remove(index));
                update_table(&mut table, fields, false);
                tables.push(table);
            }
        }
        (item, _) => {
            let had_single_quotes =
                item.as_value().is_some_and(|old| old.clone().decorated("", "").to_string().starts_with('\''));
            let literal = wanted.as_str().filter(|text| had_single_quotes && !text.contains('\''));
            let mut value = literal.and_then(|text| format!("'{text}'").parse().ok()).unwrap_or_else(|| inline(wanted));
            *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            *item = Item::Value(value);
        }
    }
}

fn update_array(array: &mut Array, wanted: &[Value]) {
    while let Some(step) = ListStep::between(&array.iter().map(json).collect::<Vec<_>>(), wanted) {
        let (ListStep::Insert(index) | ListStep::Remove(index) | ListStep::Change(index)) = step;
        match step {
            ListStep::Insert(_) => {
                // The new item takes the place of the old one, whose spacing comes back when it is removed.
                let mut value = inline(&wanted[index]);
                let lead = array.get(index).and_then(|old| old.decor().prefix()?.as_str()).map(str::to_owned);
                if let (Some(lead), Some(old)) = (lead, array.get_mut(index)) {
                    old.decor_mut().set_prefix(" ");
                    value.decor_mut().set_prefix(lead);
                }
                array.insert_formatted(index, value);
            }
            ListStep::Remove(_) => {
                let gone = array.remove(index);
                if let (Some(lead), Some(next)) = (gone.decor().prefix(), array.get_mut(index))
                    && next.decor().prefix().and_then(|own| own.as_str()).is_none_or(|own| !own.contains('#'))
                {
                    next.decor_mut().set_prefix(lead.clone());
                }
            }
            ListStep::Change(_) => _ = array.replace(index, inline(&wanted[index])),
        }
    }
}
