//! Brings the JSON of an earlier schema up to date.

use serde::Deserialize;
use serde_json::{Error, Map, Value as Json};

use crate::findings::{Faults, Measured, Tally};

/// Schema 1 kept the results one step off that a flush would explain under both readings.
#[derive(Deserialize)]
struct BothReadings {
    maybe_flushed: Faults,
    maybe_measured: Measured,
    maybe_breaches: Faults,
}

/// Changes every tally of schema 1 within `json`.
pub fn from_schema_1(json: &mut Json) -> Result<(), Error> {
    match json {
        Json::Object(fields) if fields.contains_key("maybe_flushed") => {
            *json = serde_json::to_value(with_one_reading(fields)?)?;
            Ok(())
        }
        Json::Object(fields) => fields.values_mut().try_for_each(from_schema_1),
        Json::Array(items) => items.iter_mut().try_for_each(from_schema_1),
        _ => Ok(()),
    }
}

/// They are flushes in a row that has other flushes, and rounding errors otherwise.
fn with_one_reading(fields: &Map<String, Json>) -> Result<Tally, Error> {
    let (mut tally, both) = (Tally::deserialize(fields)?, BothReadings::deserialize(fields)?);
    let (inputs, none) = (tally.inputs, Tally::default());
    let placed = match tally.flushed.count {
        0 => Tally { inputs, measured: both.maybe_measured, breaches: both.maybe_breaches, ..none },
        _ => Tally { inputs, flushed: both.maybe_flushed, ..none },
    };
    if !(tally.is_sound() && placed.is_sound()) {
        return Err(serde::de::Error::custom("a count or a bin is impossible"));
    }
    tally.merge(&Tally { inputs: 0, ..placed });
    Ok(tally)
}
