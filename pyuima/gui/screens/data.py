"""The Data screen: an example or an uploaded file, its clock, its range and its scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from htmltools import Tag, tags
from shiny import reactive

from pyuima.gui.fields import Choice, Field, Number, Settings, Several, Switch, Text, as_options, error_slot
from pyuima.gui.layout import file_button, form_slot, screen, sheet
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.script import Code, Job, Output, Problem, Step, call, literal
from pyuima.gui.visit import Visit
from pyuima.gui.workspace import MEGABYTE, MOST_FILE_BYTES, Upload

FILE = "file"
USUAL_SERIES, MOST_SERIES = 6, 50
CLOCKS = {
    "rows": "One step for each row",
    "own": "The data's own times",
    **{unit: f"Time in {unit}" for unit in ("years", "months", "days", "hours", "minutes", "seconds")},
}
COUNTINGS = {"": "Automatic", "trading": "One step (trading time)", "calendar": "Their full length (calendar)"}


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

_KEY = f"data.{FILE}"
_COUNTED = "Or serial (spreadsheet days), unix or number."
_FOUND = {"": "Automatic"}
#: The options of `inspect_file`.
READING: dict[str, Field] = {
    "time": Text(f"{_KEY}.time", "Time column", placeholder="automatic", help="Or type none."),
    "columns": Text(f"{_KEY}.columns", "Value columns", placeholder="all numbers", help="Put ; between names."),
    "id": Text(f"{_KEY}.id", "Column of subjects", placeholder="automatic", help="Or type none."),
    "date_format": Text(f"{_KEY}.date_format", "Date format", placeholder="such as %d.%m.%Y", help=_COUNTED),
    "dayfirst": Choice(f"{_KEY}.dayfirst", "Day first", options=_FOUND | {"day": "Yes: 31/12", "month": "No: 12/31"}),
    "decimal": Choice(f"{_KEY}.decimal", "Decimal mark", options=_FOUND | {".": "Point", ",": "Comma"}),
    "delimiter": Choice(
        f"{_KEY}.delimiter", "Separator", options=_FOUND | {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Space"}
    ),
    "missing": Text(f"{_KEY}.missing", "Missing value", placeholder="such as -999"),
    "encoding": Choice(f"{_KEY}.encoding", "Encoding", options={"": "UTF-8"} | as_options(["cp1252", "utf-16"])),
    "sheet": Text(f"{_KEY}.sheet", "Sheet of a workbook", placeholder="the first table"),
}


@dataclass(frozen=True)
class DataForm:
    """Each source keeps its own settings."""

    settings: Settings
    file_name: str | None = None

    @property
    def choice(self) -> Choice:
        titles = {key: example.title for key, example in EXAMPLES.items()}
        return Choice("data.source", "Data", options=titles | ({FILE: self.file_name} if self.file_name else {}))

    @property
    def source(self) -> str:
        return self.choice(self.settings)

    def fields(self) -> dict[str, Field]:
        key, example = f"data.{self.source}", EXAMPLES.get(self.source)
        clock = Choice(f"{key}.clock", "Time", example.clock if example else "own", options=CLOCKS)
        step = Number(f"{key}.step", "Step", "1/252", least=1e-12, help="With 1/252, trading days count in years.")
        nights = Choice(f"{key}.nights", "Nights and weekends", options=COUNTINGS)
        return {
            "clock": clock,
            **({"step": step} if clock(self.settings) == "rows" else {"nights": nights}),
            "from_": Text(f"{key}.from_", "From", placeholder="the start"),
            "to": Text(f"{key}.to", "To", placeholder="the end"),
            "log": Switch(f"{key}.log", "Take logarithms"),
        }

    def series(self, names: Sequence[str]) -> Several:
        return Several(
            f"data.{self.source}.series", "Series", list(names[:USUAL_SERIES]), options=names, most=MOST_SERIES
        )

    def _reading(self) -> Step:
        options = {name: field(self.settings) for name, field in READING.items()}
        options["dayfirst"] = {"day": True, "month": False}.get(options["dayfirst"])
        for name in ("time", "columns"):
            options[name] = [column.strip() for column in options[name].split(";") if column.strip()]
        options |= {name: False for name in ("time", "id") if options[name] in ("none", ["none"])}
        return Step("reading", call("inspect_file", self.file_name, **options), blames=_KEY)

    def table(self) -> Step:
        if self.source != FILE:
            return EXAMPLES[self.source].table
        return Step("table", Code("reading.series"), (self._reading(),))

    def preview(self) -> Job:
        """What the source holds. Its facts are the names of its series."""
        table = Step("names", Code("setData(table).names"), (self.table(),))
        if self.source != FILE:
            return Job((table,), facts="names", reassurance=None)
        outputs = (
            Output("printed", "reading", "What was found in the file"),
            Output("table", 'pd.DataFrame(reading.columns, ["holds"])', "Its columns"),
        )
        return Job((self._reading(), table), outputs, "names", None)

    def part(self, names: Sequence[str]) -> Step:
        fields = self.fields()
        options = {name: fields[name](self.settings) or None for name in ("from_", "to", "log")}
        return Step(
            "series", call("takeSeries", Code("table"), names, **options), (self.table(),), f"data.{self.source}"
        )

    def observed(self, names: Sequence[str]) -> Step:
        """The data object that the other screens work on."""
        fields = self.fields()
        clock, options = fields["clock"](self.settings), {}
        if clock == "rows":
            step = fields["step"](self.settings)
            options["delta"] = Code(f"1 / {literal(1 / step)}") if (1 / step).is_integer() and step < 1 else step
        else:
            options |= {"unit": None if clock == "own" else clock, "clock": fields["nights"](self.settings) or None}
        return Step("observed", call("setData", Code("series"), **options), (self.part(names),), fields["clock"].key)

    def chart(self, names: Sequence[str]) -> Job:
        layout = ', plot_type="single"' if len(names) > 3 else ""
        outputs = (Output("plot", f"plot(observed{layout})", "The data"), Output("table", "series", "Values"))
        return Job((self.part(names), self.observed(names)), outputs)


class Dataset(NamedTuple):
    """What the other screens are given."""

    form: DataForm
    names: list[str]


def page() -> Tag:
    upload = file_button("upload", "Upload a file", ".csv,.tsv,.txt,.dat,.xlsx", MOST_FILE_BYTES)
    note = tags.small(f"CSV, TSV or xlsx, up to {MOST_FILE_BYTES // MEGABYTE} MB.")
    return screen(
        [
            form_slot("source_form"),
            upload,
            note,
            error_slot(_KEY),
            *map(form_slot, ("names_form", "data_form")),
        ],
        sheet(form_slot("reading_form", "row"), panel_slot("reading")),
        sheet(panel_slot("chart")),
    )


def serve(visit: Visit) -> Callable[[], Dataset]:
    def form() -> DataForm:
        upload = visit.upload()
        return DataForm(visit.settings, upload.name if upload else None)

    def take(name: str, content: bytes) -> None:
        visit.store(Upload.of(name, content))
        visit.revise({"data.source": FILE}, clearing=_KEY)

    def series() -> Several:
        return form().series(reading.facts(form().preview()))

    @reactive.calc
    def dataset() -> Dataset:
        try:
            return Dataset(form(), series()(visit.settings))
        except Problem as problem:
            raise Problem(f"The data cannot be used: {problem.message}", problem.blames) from None

    def chart() -> Job | None:
        return None if reading.problem() else form().chart(series()(visit.settings))

    visit.on_file("upload", take)
    reading = Panel(visit, "reading", lambda: form().preview(), is_needed=lambda: True)
    Panel(visit, "chart", chart)
    visit.form("source_form", lambda: [form().choice])
    visit.form("names_form", lambda: [series()] if len(series().options) > 1 else [])
    visit.form("data_form", lambda: form().fields().values())
    visit.form("reading_form", lambda: READING.values() if form().source == FILE else [])
    return dataset
