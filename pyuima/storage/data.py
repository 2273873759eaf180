"""Data as columns of numbers, with the times, dates and subjects of their rows."""

import datetime
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from pyuima.errors import DataError, choose, quoted
from pyuima.families.points.counts import Counts
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.data import Data
from pyuima.observations.subjects import Subjects
from pyuima.observations.trading import TradingTime
from pyuima.storage.values import Record, numbers, plain, present

KINDS: dict[str, type[Data]] = {"series": Data, "events": Counts, "euler steps": Data}


def data_record(data: Data) -> Record:
    subjects = data.subjects

    def table(block: Block) -> Record:
        columns = dict(zip(block.names, block.values.T, strict=True))
        if subjects is None:
            return {"columns": columns, "times": _clock_record(block.clock)}
        rows = subjects.axis.times.searchsorted(block.clock.times)
        return {"columns": columns} | ({"rows": rows} if len(rows) < len(subjects.own) else {})

    record = {
        "kind": "events" if isinstance(data, Counts) else "euler steps" if data.is_euler else "series",
        "unit": data.unit,
        "series": [*map(table, data.blocks)],
        "covariates": [*map(table, data.covariates)] or None,
        "all_times": [*map(_clock_record, data.all_rows)] or None,
        "grid": _clock_record(data.grid) if isinstance(data, Counts) and data.grid is not None else None,
    }
    if subjects is not None:
        record["subjects"] = {
            "labels": _index_record(subjects.labels),
            "lengths": np.diff(subjects.bounds),
            "times": _clock_record(subjects.own),
            "time_name": subjects.time_name,
        }
    return present(record)


def read_data(record: Record) -> Data:
    subjects = None
    if own := record.get("subjects"):
        bounds = np.append(0, np.cumsum(own["lengths"]))
        subjects = Subjects(_index(own["labels"]), bounds, _clock(own["times"]), own["time_name"])
        if (len(subjects), len(subjects.own)) != (len(own["lengths"]), bounds[-1]):
            raise DataError("The subjects' labels, lengths and times do not agree.")

    def block(table: Record) -> Block:
        clock = _clock(table["times"]) if subjects is None else subjects.axis
        clock = clock.take(np.array(table["rows"])) if "rows" in table else clock
        for name, column in table["columns"].items():
            if len(column) != len(clock):
                raise DataError(f"'{name}' has {len(column)} values for {len(clock)} times.")
        if not (np.diff(clock.times) >= 0).all():
            raise DataError(f"The times of {quoted(table['columns'])} are not in order.")
        values = np.column_stack([*map(numbers, table["columns"].values())])
        return Block(clock, read_only(values), tuple(table["columns"]))

    data = choose(KINDS, record["kind"], "The kind of data")(
        tuple(map(block, record["series"])),
        record.get("unit"),
        is_euler=record["kind"] == "euler steps",
        subjects=subjects,
        covariates=tuple(map(block, record.get("covariates", ()))),
        all_rows=tuple(map(_clock, record.get("all_times", ()))),
    )
    return replace(data, grid=_clock(record["grid"])) if isinstance(data, Counts) and "grid" in record else data


def _clock_record(clock: Clock) -> Record:
    ticks = clock.ticks
    record = {
        "ticks": {"first": ticks.start, "by": ticks.step, "count": len(ticks)} if isinstance(ticks, range) else ticks,
        "origin": float(clock.origin),
        "step": float(clock.step),
        "per": float(clock.per),
        "end": clock.stated_end,
        "dates": None if clock.dates is None else _index_record(clock.dates),
        "clock": clock.name,
        "market": clock.trading and asdict(clock.trading),
    }
    return present(record)


def _clock(record: Record) -> Clock:
    ticks: Any = record["ticks"]
    if isinstance(ticks, dict):
        ticks = range(ticks["first"], ticks["first"] + ticks["by"] * ticks["count"], ticks["by"])
    else:
        ticks = read_only(pd.to_numeric(np.array(ticks)))
    dates = _index(record["dates"]) if "dates" in record else None
    if dates is not None and len(dates) != len(ticks):
        raise DataError(f"There are {len(dates)} dates for {len(ticks)} times.")
    origin, step, per = (float(record[key]) for key in ("origin", "step", "per"))
    trading = TradingTime(**record["market"]) if "market" in record else None
    return Clock(ticks, origin, step, per, dates, "clock" in record, record.get("end"), trading)


def _index_record(index: pd.Index) -> Record:
    record = {"name": index.name, "frequency": _frequency(index)}
    if isinstance(index, pd.DatetimeIndex):
        moments = np.datetime_as_string((index.tz_convert(None) if index.tz else index).to_numpy(), "auto")
        record |= {"dates": moments, "resolution": index.unit, "zone": index.tz and _zone_name(index.tz)}
    elif isinstance(index, pd.TimedeltaIndex):
        record |= {"durations": index.asi8, "resolution": index.unit}
    elif isinstance(index, pd.PeriodIndex):
        record["periods"] = index.asi8
    elif index.inferred_type == "date":
        record["days"] = [day.isoformat() for day in index]
    else:
        record["values"] = plain(index.tolist(), str(index.name or "labels"))
    return present(record)


def _frequency(index: pd.Index) -> str | None:
    """None for one that its text does not describe, such as business days with holidays."""
    with suppress(ValueError, AttributeError):
        if isinstance(index, pd.PeriodIndex) or pd.tseries.frequencies.to_offset(index.freqstr) == index.freq:
            return cast(str | None, index.freqstr)
    return None


def _zone_name(zone: datetime.tzinfo) -> str:
    """dateutil's zones print as their files, and the others as their names."""
    return str(zone).rpartition("zoneinfo/")[2].removeprefix("tzfile('").removesuffix("')").replace("tzutc()", "UTC")


def _index(record: Record) -> pd.Index:
    name, frequency = record.get("name"), record.get("frequency")
    if "values" in record:
        labels = [tuple(label) if isinstance(label, list) else label for label in record["values"]]
        return pd.Index(labels, name=name, tupleize_cols=False)
    if "days" in record:
        return pd.Index([*map(datetime.date.fromisoformat, record["days"])], name=name)
    if "periods" in record:
        return pd.PeriodIndex.from_ordinals(record["periods"], freq=frequency, name=name)
    if "durations" in record:
        durations = np.array(record["durations"], f"timedelta64[{record['resolution']}]")
        return pd.TimedeltaIndex(durations, freq=frequency, name=name)
    dates = pd.DatetimeIndex(np.array(record["dates"], f"datetime64[{record['resolution']}]"))
    if zone := record.get("zone"):
        # With this prefix pandas would open a file of that name.
        dates = dates.tz_localize("UTC").tz_convert(zone.replace("dateutil/", ""))
    return pd.DatetimeIndex(dates, freq=frequency, name=name)
