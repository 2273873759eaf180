"""A result on the page: it follows its job's description, shows progress and can be cancelled."""

import asyncio
import mimetypes
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from htmltools import HTML, Tag, TagList, tags
from shiny import reactive, req, ui
from shiny.types import SilentException
from starlette.requests import Request as HttpRequest
from starlette.responses import PlainTextResponse, Response

from pyuima.gui.fields import button
from pyuima.gui.outputs import FORMATS
from pyuima.gui.script import Hint, Job, Problem
from pyuima.gui.visit import Visit, assign
from pyuima.gui.worker import Progress, Request, Result

#: A job that is no longer wanted may run this many seconds more, since stopping it costs a worker.
PATIENCE = 3.0


class Cancelled(Hint):
    """The job was stopped, and may be run again."""


class Run(NamedTuple):
    request: Request
    work: asyncio.Task[Any]
    publishing: asyncio.Task[None]


def panel_slot(name: str) -> Tag:
    progress = tags.div(
        tags.span("Working"),
        tags.progress(max=100),
        button("Cancel", f"{name}.cancel", style="btn btn-sm btn-outline-secondary"),
        class_="working",
    )
    return tags.section(progress, ui.output_ui(f"{name}_problem"), ui.output_ui(name), id=f"{name}_panel")


class Panel:
    """Runs the job that `describe` gives whenever that changes, if the panel can be seen or `is_needed` says so.

    `describe` may raise a `Problem`, or return None if there is nothing to show.
    """

    def __init__(
        self, visit: Visit, name: str, describe: Callable[[], Job | None], is_needed: Callable[[], bool] = bool
    ) -> None:
        self._visit, self._name = visit, name
        self._run: Run | None = None
        session = visit.session
        #: What is asked for; the last request with its answer; and the last that succeeded, which stays on the page.
        self._wanted: reactive.Value[Request | Problem | None] = reactive.value(None)
        self._answered: reactive.Value[tuple[Request | None, Result | Problem | None]] = reactive.value((None, None))
        self._shown: reactive.Value[tuple[Request, Result] | None] = reactive.value(None)
        self._downloads = session.dynamic_route(name, self._download)  # type: ignore[arg-type]
        visit.actions |= {f"{name}.cancel": lambda _: self._cancel(), f"{name}.retry": lambda _: self.retry()}
        session.on_ended(self._end)
        visit.output(name, self._result_html)
        visit.output(f"{name}_problem", self._problem_html)

        @reactive.effect
        def _follow() -> None:
            req(is_needed() or session.clientdata.output_hidden(name) is False)
            try:
                job = describe()
            except Problem as problem:
                self._want(problem)
            except SilentException:
                self._want(None)
            else:
                self._want(Request(job, visit.folder(), bool(session.input.narrow())) if job else None)
                if job is None:
                    self._shown.set(None)

    def problem(self) -> Problem | None:
        wanted, (request, answer) = self._wanted(), self._answered()
        if isinstance(wanted, Problem):
            return wanted
        return answer if request == wanted and isinstance(answer, Problem) else None

    def facts(self, job: Job) -> Any:
        """The facts of `job`, once this panel has run it. Until then the caller waits; a failure is passed on."""
        request, answer = self._answered()
        req(request is not None and (request.job, request.folder) == (job, self._visit.folder()))
        if isinstance(answer, Problem):
            raise answer
        return answer.facts if answer else None

    def retry(self) -> None:
        if isinstance(self._answered()[1], Cancelled):
            self._answered.set((None, None))
            self._advance()

    def _want(self, wanted: Request | Problem | None) -> None:
        assign(self._wanted, wanted)
        if isinstance(wanted, Hint):
            self._shown.set(None)
        if self._run is None:
            self._advance()
        else:
            asyncio.get_running_loop().call_later(PATIENCE, self._abandon, self._run)

    def _advance(self) -> None:
        with reactive.isolate():
            wanted, (answered, _) = self._wanted(), self._answered()
        if self._run is None and isinstance(wanted, Request) and wanted != answered:
            work = asyncio.create_task(self._visit.pool.run(wanted, self._report))
            self._run = Run(wanted, work, asyncio.create_task(self._publish(wanted, work)))

    def _abandon(self, run: Run) -> None:
        with reactive.isolate():
            if self._wanted() != run.request:
                run.work.cancel()

    def _cancel(self) -> None:
        if self._run is not None:
            self._run.work.cancel()

    def _end(self) -> None:
        if self._run is not None:
            self._run.work.cancel()
            self._run.publishing.cancel()

    async def _publish(self, request: Request, work: asyncio.Task[Any]) -> None:
        await self._report(Progress("Working", None))
        await asyncio.wait([work])
        answer = Cancelled("Cancelled.") if work.cancelled() else work.result()
        await self._report(None)
        async with reactive.lock():
            self._run = None
            self._answered.set((request, answer))
            with reactive.isolate():
                # While a slider moves, each answer is shown although a newer one is wanted.
                if isinstance(answer, Result) and isinstance(self._wanted(), Request):
                    self._shown.set((request, answer))
            self._advance()
            await reactive.flush()

    async def _report(self, progress: Progress | None) -> None:
        message: dict[str, object] = {"panel": f"{self._name}_panel", "progress": progress and progress._asdict()}
        await self._visit.session.send_custom_message("progress", message)

    def _problem_html(self) -> Tag | None:
        if (problem := self.problem()) is None:
            return None
        again = [button("Run again", f"{self._name}.retry", style="btn btn-link")] * isinstance(problem, Cancelled)
        kind = "hint" if isinstance(problem, Hint) else "problem"
        return tags.p(problem.message, again, class_=kind, role="alert", data_blames=problem.blames)

    def _result_html(self) -> TagList | None:
        if (shown := self._shown()) is None:
            return None
        job, result = shown[0].job, shown[1]
        parts = [
            tags.div(self._heading(job, position), HTML(part), class_=f"output {job.outputs[position].kind}-output")
            for position, part in enumerate(result.parts)
        ]
        notes = [] if job.reassurance is None else [tags.p(text, class_="doubt") for text in result.warnings]
        if job.reassurance and not notes:
            notes = [tags.p(job.reassurance, class_="reassurance")]
        copy = tags.button("Copy", type="button", class_="copy btn btn-sm btn-outline-secondary")
        code = tags.details(tags.summary("Python for this result"), copy, tags.pre(job.script), class_="script")
        return TagList(*parts[:1], *notes, *parts[1:], code if any(o.title for o in job.outputs) else None)

    def _heading(self, job: Job, position: int) -> Tag | None:
        output = job.outputs[position]
        links = [
            tags.a(
                format.upper(), href=f"{self._downloads}&file={position}.{format}", download=f"{self._name}.{format}"
            )
            for format in FORMATS.get(output.kind, ())
        ]
        return tags.header(tags.h2(output.title), links) if output.title else None

    async def _download(self, http: HttpRequest) -> Response:
        with reactive.isolate():
            shown = self._shown()
        for position, output in enumerate(shown[0].job.outputs if shown else ()):
            for format in FORMATS.get(output.kind, ()):
                if shown and http.query_params.get("file") == f"{position}.{format}":
                    job = replace(shown[0].job, outputs=(output,))
                    file = await self._visit.pool.run(shown[0]._replace(job=job, format=format))
                    if isinstance(file, bytes):
                        return Response(file, media_type=mimetypes.guess_type(f"file.{format}")[0])
        return PlainTextResponse("This result is no longer there.", 404)
