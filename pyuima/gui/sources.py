"""The data that a visitor works on: an example or an uploaded file, its clock, its range and its scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyuima.families.family import SERIES, DataKind, Family
from pyuima.gui.facts import SourceFacts
from pyuima.gui.fields import Choice, Field, Number, Setting, Settings, Several, Switch, Text, as_options
from pyuima.gui.script import Code, Job, Output, Problem, Step, call, literal
from pyuima.gui.workspace import Upload
from pyuima.model.kinds import KINDS
from pyuima.observations.panel_intake import setPanel

USUAL_SERIES, MOST_SERIES = 6, 50
UNITS = ("years", "months", "days", "hours", "minutes", "seconds")
CLOCKS = {"rows": "One step for each row", "own": "The data's own times"} | {unit: f"Time in {unit}" for unit in UNITS}
COUNTINGS = {"": "Automatic", "trading": "One step (trading time)", "calendar": "Their full length (calendar)"}
TRADING_DAY = "1/252"
#: A file of daily prices is known by one of these columns, and opens on the first that it has.
CLOSES = ("close", "close/last", "adj close", "adjusted close", "last")
PANEL = DataKind("Readings of many subjects (a panel)", setPanel)


class Example(NamedTuple):
    title: str
    table: Step
    clock: str = "rows"


def _simulated(model: Code, table: str, **options: Any) -> Step:
    truth = Step("truth", model)
    path = Step("path", call("simulate", truth.variable, seed=1, Terminal=4, n=1008, **options), (truth,))
    return Step("table", Code(table), (path,))


_HESTON = {"mu": 0.08, "kappa": 3, "theta": 0.04, "xi": 0.2, "rho": -0.6}
_LOADINGS = [[20, 0, 0, 0, 0], [16, 10, 0, 0, 0], [14, 0, 15, 0, 0], [0, 0, 0, 9, 0], [-2, 0, 0, 7, 5]]
EXAMPLES = {
    "spx": Example("S&P 500, daily", Step("table", call("data", "SPX500"))),
    "tbill": Example("Treasury bill rate, quarterly", Step("table", call("data", "TBill")), "years"),
    "five": Example(
        "Five prices (simulated)",
        _simulated(
            call("setModel", [0] * 5, _LOADINGS),
            'pd.concat(get_zoo_data(path), axis=1, keys=list("ABCDE"))\n'
            'table = table.assign(C=table["C"].shift(3)).dropna()  # C follows three days late',
            xinit=[150] * 5,
        ),
    ),
    "heston": Example(
        "Price and variance (simulated)",
        _simulated(
            call("namedModel", "heston"),
            'pd.concat(get_zoo_data(path), axis=1, keys=["price", "variance"])',
            xinit=[100, 0.04],
            true_parameter=_HESTON,
        ),
    ),
}


def data_kinds() -> dict[str, DataKind]:
    """By the name of the function that makes each."""
    kinds = SERIES, PANEL, *(family.reads for family in KINDS if isinstance(family, Family))
    return {kind.function: kind for kind in kinds}


def closing_price(names: Sequence[str]) -> str | None:
    return next((name for usual in CLOSES for name in names if name.lower() == usual), None)


@dataclass(frozen=True)
class DataForm:
    """Each source keeps its own settings."""

    settings: Settings
    files: Mapping[str, Upload]

    @property
    def choice(self) -> Choice:
        titles = {key: example.title for key, example in EXAMPLES.items()}
        names = [upload.name for upload in self.files.values()]
        for place, (key, upload) in enumerate(self.files.items()):
            earlier = names[:place].count(upload.name)
            titles[key] = f"{upload.name} ({earlier + 1})" if earlier else upload.name
        return Choice("data.source", "Data", options=titles)

    @property
    def source(self) -> str:
        return self.choice(self.settings)

    @property
    def key(self) -> str:
        return f"data.{self.source}"

    @property
    def kind(self) -> DataKind:
        return data_kinds()[self.reading_fields()["kind"](self.settings)] if self.source in self.files else SERIES

    @property
    def is_logged(self) -> bool:
        return self.kind.has_values and self.fields()["log"](self.settings)

    def fields(self) -> dict[str, Field]:
        key, example = self.key, EXAMPLES.get(self.source)
        clock = Choice(f"{key}.clock", "Time", example.clock if example else "own", options=CLOCKS)
        fields: dict[str, Field] = {"clock": clock}
        if clock(self.settings) == "rows":
            note = f"With {TRADING_DAY}, trading days count in years."
            fields["step"] = Number(f"{key}.step", "Step", TRADING_DAY, least=0, is_strict=True, help=note)
        else:
            fields["nights"] = Choice(f"{key}.nights", "Nights and weekends", options=COUNTINGS)
        fields["from_"] = Text(f"{key}.from_", "From", placeholder="the start")
        fields["to"] = Text(f"{key}.to", "To", placeholder="the end", help="As 2014, 2014-03-01 or a number.")
        return fields | ({"log": Switch(f"{key}.log", "Take logarithms")} if self.kind.has_values else {})

    def reading_fields(self) -> dict[str, Field]:
        """The kind of data, and the options of `inspect_file`."""
        key, found = self.key, {"": "Automatic"}
        counted, marks = "Or serial (spreadsheet days), unix or number.", {",": "Comma", ";": "Semicolon"}
        return {
            "kind": Choice(f"{key}.kind", "The rows are", options={f: kind.title for f, kind in data_kinds().items()}),
            "time": Text(f"{key}.time", "Time column", placeholder="automatic", help="Or type none."),
            "columns": Text(f"{key}.columns", "Value columns", placeholder="all numbers", help="Put ; between names."),
            "id": Text(f"{key}.id", "Column of subjects", placeholder="automatic", help="Or type none."),
            "date_format": Text(f"{key}.date_format", "Date format", placeholder="such as %d.%m.%Y", help=counted),
            "dayfirst": Choice(
                f"{key}.dayfirst", "Day first", options=found | {"day": "Yes: 31/12", "month": "No: 12/31"}
            ),
            "decimal": Choice(f"{key}.decimal", "Decimal mark", options=found | {".": "Point", ",": "Comma"}),
            "delimiter": Choice(f"{key}.delimiter", "Separator", options=found | marks | {"\t": "Tab", " ": "Space"}),
            "missing": Text(f"{key}.missing", "Missing value", placeholder="such as -999"),
            "encoding": Choice(f"{key}.encoding", "Encoding", options={"": "UTF-8"} | as_options(["cp1252", "utf-16"])),
            "sheet": Text(f"{key}.sheet", "Sheet of a workbook", placeholder="the first table"),
        }

    def series(self, names: Sequence[str]) -> Several:
        return Several(f"{self.key}.series", "Series", list(names[:USUAL_SERIES]), options=names, most=MOST_SERIES)

    def suggestions(self, facts: SourceFacts) -> dict[str, Setting]:
        """The settings with which a new file opens. Daily prices are closing prices, by the year."""
        close, found = closing_price(facts.names), dict[str, Setting]()
        if close:
            found[f"{self.key}.series"] = [close]
        if facts.is_daily_trading or (close and facts.unit == "days"):
            found[f"{self.key}.clock"] = "years"
        return found

    def _reading(self) -> Step:
        options = {name: field(self.settings) for name, field in self.reading_fields().items() if name != "kind"}
        options["dayfirst"] = {"day": True, "month": False}.get(options["dayfirst"])
        for name in ("time", "columns"):
            options[name] = [column.strip() for column in options[name].split(";") if column.strip()]
        options |= {name: False for name in ("time", "id") if options[name] in ("none", ["none"])}
        options |= {} if self.kind.has_values else {"columns": False}
        upload = self.files[self.source]
        return Step("reading", call("inspect_file", upload.name, **options), blames=self.key, folder=upload.digest)

    def table(self) -> Step:
        if self.source in EXAMPLES:
            return EXAMPLES[self.source].table
        return Step("table", Code("reading.series"), (self._reading(),))

    def _data(self, table: Step, name: str, blames: str | None, **options: Any) -> Step:
        needs: tuple[Step, ...] = (table,)
        if self.kind == PANEL:
            options["id"], needs = Code("reading.id"), (self._reading(), table)
        return Step(name, call(self.kind.function, table.variable, **options), needs, blames)

    def preview(self) -> Job:
        """What the source holds."""
        whole = self._data(self.table(), "whole", self.key)
        if self.source in EXAMPLES:
            return Job((whole,), facts="source_facts(whole)", reassurance=None)
        outputs = (
            Output("printed", "reading", f"What was found in {self.choice.options[self.source]}"),
            Output("table", 'pd.DataFrame(reading.columns, ["holds"])', "Its columns"),
        )
        return Job((self._reading(), whole), outputs, "source_facts(whole)", None)

    def part(self, names: Sequence[str], covariates: Sequence[str] = ()) -> Step:
        fields, table = self.fields(), self.table()
        options = {name: fields[name](self.settings) or None for name in ("from_", "to")}
        options["log"] = (list(names) if covariates else True) if self.is_logged else None
        if self.kind == PANEL:
            columns = f'table.select_dtypes("category").columns.tolist() + {literal([*names, *covariates])}'
            code = call("takeSeries", Code(f"table[{columns}]"), **options)
        else:
            chosen = [[*names, *covariates]] if self.kind.has_values else []
            code = call("takeSeries", table.variable, *chosen, **options)
        if self.is_logged:
            code = Code(f"{code.source}.rename(columns={literal({name: f'log {name}' for name in names})})")
        return Step("series", code, (table,), self.key)

    def observed(self, names: Sequence[str], covariates: Sequence[str] = ()) -> Step:
        """The data object that the other screens work on."""
        fields = self.fields()
        clock, options = fields["clock"](self.settings), dict[str, Any]()
        if clock == "rows":
            step = fields["step"](self.settings)
            options["delta"] = Code(f"1 / {literal(1 / step)}") if (1 / step).is_integer() and step < 1 else step
            options["unit"] = "years" if step == 1 / 252 else None
        else:
            options |= {"unit": None if clock == "own" else clock, "clock": fields["nights"](self.settings) or None}
        return self._data(self.part(names, covariates), "observed", fields["clock"].key, **options)

    def title(self, names: Sequence[str]) -> str:
        """The series, their source and their range, as they stand in a caption."""
        texts = {name: field.setting(self.settings) for name, field in self.fields().items()}
        shown = [f"log {name}" if self.is_logged else name for name in names] if self.kind.has_values else []
        series = ", ".join(shown) if len(shown) <= USUAL_SERIES else f"{len(shown)} series"
        limits = [f"{word} {texts[end]}" for end, word in (("from_", "from"), ("to", "to")) if texts[end].strip()]
        step = [f"a step of {texts['step']} for each row"] if texts.get("step", TRADING_DAY) != TRADING_DAY else []
        source = ", ".join(filter(None, [self.choice.options[self.source], " ".join(limits), *step]))
        return f"{series or self.kind.title.lower()} ({source})"

    def chart(self, names: Sequence[str]) -> Job:
        layout = ', plot_type="single"' if len(names) > USUAL_SERIES and self.kind == SERIES else ""
        outputs = (Output("plot", f"plot(observed{layout})", "The data"), Output("values", "series", "Values"))
        observed = self.observed(names)
        return Job((self.part(names), observed), outputs, about=f"{self.title(names)}.", subjects=(observed,))

    def require_source(self) -> None:
        if self.settings(self.choice.key) not in (None, *self.choice.options):
            raise Problem("The file of this fit is no longer there.")


class Dataset(NamedTuple):
    """What the other screens are given."""

    form: DataForm
    #: The series that are ticked.
    names: list[str]
    facts: SourceFacts
