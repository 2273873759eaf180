"""A result on the page: it follows its job's description, shows progress and can be cancelled."""

import asyncio
import mimetypes
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from htmltools import HTML, Tag, TagList, tags
from shiny import reactive, req, ui
from shiny.types import SilentException
from starlette.requests import Request as HttpRequest
from starlette.responses import PlainTextResponse, Response

from pyuima.gui.fields import SMALL_BUTTON, button
from pyuima.gui.outputs import FORMATS
from pyuima.gui.script import Cancelled, Hint, Job, Problem, Stopped, digest
from pyuima.gui.visit import Visit, assign
from pyuima.gui.worker import Progress, Request, Result

#: A job that is no longer wanted may run this many seconds more, since stopping it costs a worker.
PATIENCE = 3.0
LONGEST_FILE_NAME = 120


class Run(NamedTuple):
    job: Job
    work: asyncio.Task[Any]
    publishing: asyncio.Task[None]


class Answer(NamedTuple):
    job: Job
    reply: Result | Problem


def panel_slot(name: str) -> Tag:
    progress = tags.div(
        tags.span("Working"),
        tags.progress(max=100),
        button("Cancel", f"{name}.cancel", style=SMALL_BUTTON),
        class_="working",
    )
    return tags.section(progress, ui.output_ui(f"{name}_problem"), ui.output_ui(name), id=f"{name}_panel")


class Panel:
    """Runs the job that `describe` gives whenever that changes, if the panel can be seen or `is_needed` says so.

    `describe` may raise a `Problem`, or return None if there is nothing to show. A result is removed as soon as there
    is a problem. While it waits to be replaced it is greyed, and cannot be downloaded or copied. `again` is the action
    that runs a stopped job again, for a panel that has a button of its own.
    """

    def __init__(
        self,
        visit: Visit,
        name: str,
        describe: Callable[[], Job | None],
        is_needed: Callable[[], bool] = bool,
        again: str = "",
    ) -> None:
        self._visit, self._name, self._again = visit, name, again or f"{name}.retry"
        self._run: Run | None = None
        session = visit.session
        #: What is asked for; the last answer; and the result on the page.
        self._wanted: reactive.Value[Job | Problem | None] = reactive.value(None)
        self._answered: reactive.Value[Answer | None] = reactive.value(None)
        self._shown: reactive.Value[tuple[Job, Result] | None] = reactive.value(None)
        self._downloads = session.dynamic_route(name, self._download)  # type: ignore[arg-type]
        visit.actions |= {f"{name}.cancel": lambda _: self._cancel(), f"{name}.retry": lambda _: self.retry()}
        session.on_ended(self._end)
        visit.output(name, self._result_html)
        visit.output(f"{name}_problem", self._problem_html)
        is_stale = reactive.value(False)

        @reactive.effect
        def _follow() -> None:
            req(visit.is_open() and (is_needed() or session.clientdata.output_hidden(name) is False))
            try:
                job = describe()
            except Problem as problem:
                self._want(problem)
            except SilentException:
                self._want(None)
            else:
                self._want(job)
                if job is None:
                    self._shown.set(None)

        @reactive.effect
        def _compare() -> None:
            assign(is_stale, (shown := self._shown()) is not None and shown[0] != self._wanted())

        @reactive.effect
        @reactive.event(is_stale, ignore_init=True)
        async def _grey() -> None:
            await session.send_custom_message("stale", {"panel": f"{name}_panel", "isStale": is_stale()})

    def problem(self) -> Problem | None:
        wanted, answer = self._wanted(), self._answered()
        if isinstance(wanted, Problem):
            return wanted
        return answer.reply if answer and answer.job == wanted and isinstance(answer.reply, Problem) else None

    def facts(self, job: Job | None) -> Any:
        """The facts of `job`, once this panel has run it. Until then the caller waits; a failure is passed on."""
        if (answer := self._answered()) is None or answer.job != job:
            raise SilentException
        if isinstance(answer.reply, Problem):
            raise answer.reply
        return answer.reply.facts

    def retry(self) -> None:
        """Forget that a job was stopped. It runs again if it is still wanted once the present changes have settled."""
        with reactive.isolate():
            if (answer := self._answered()) and isinstance(answer.reply, Stopped):
                self._answered.set(None)
                self._visit.session.on_flushed(self._advance)

    def _want(self, wanted: Job | Problem | None) -> None:
        assign(self._wanted, wanted)
        with reactive.isolate():
            answer = self._answered()
        if isinstance(wanted, Problem):
            self._shown.set(None)
        elif answer and answer.job == wanted:
            self._show(answer)
        if self._run is None:
            self._advance()
        else:
            asyncio.get_running_loop().call_later(PATIENCE, self._abandon, self._run)

    def _show(self, answer: Answer) -> None:
        assign(self._shown, (answer.job, answer.reply) if isinstance(answer.reply, Result) else None)

    def _advance(self) -> None:
        with reactive.isolate():
            wanted, answer = self._wanted(), self._answered()
        if self._run is None and isinstance(wanted, Job) and not (answer and answer.job == wanted):
            work = asyncio.create_task(self._visit.pool.run(Request(wanted, self._visit.folder), self._report))
            self._run = Run(wanted, work, asyncio.create_task(self._publish(wanted, work)))

    def _abandon(self, run: Run) -> None:
        with reactive.isolate():
            if self._wanted() != run.job:
                run.work.cancel()

    def _cancel(self) -> None:
        """The job that is wanted counts as cancelled, even if it was still waiting for an older one to end."""
        if self._run is not None:
            self._run.work.cancel()
            if isinstance(wanted := self._wanted(), Job):
                self._answered.set(answer := Answer(wanted, Cancelled("Cancelled.")))
                self._show(answer)

    def _end(self) -> None:
        if self._run is not None:
            self._run.work.cancel()
            self._run.publishing.cancel()

    async def _publish(self, job: Job, work: asyncio.Task[Any]) -> None:
        await asyncio.wait([work])
        await self._report(None)
        async with reactive.lock():
            self._run = None
            if not work.cancelled():
                self._answered.set(answer := Answer(job, work.result()))
                with reactive.isolate():
                    # While a slider moves, each answer is shown although a newer one is wanted.
                    if isinstance(self._wanted(), Job):
                        self._show(answer)
            self._advance()
            await reactive.flush()

    async def _report(self, progress: Progress | None) -> None:
        message: dict[str, object] = {"panel": f"{self._name}_panel", "progress": progress and progress._asdict()}
        await self._visit.session.send_custom_message("progress", message)

    def _problem_html(self) -> Tag | None:
        if (problem := self.problem()) is None:
            return None
        again = button("Run again", self._again, style="btn btn-link") if isinstance(problem, Stopped) else None
        kind = "hint" if isinstance(problem, Hint) else "problem"
        return tags.p(
            tags.span(problem.message, class_="caret" if "^" in problem.message and "\n" in problem.message else None),
            again,
            class_=kind,
            role="alert",
            data_blames=problem.blames,
        )

    def _result_html(self) -> TagList | None:
        if (shown := self._shown()) is None:
            return None
        job, result = shown
        caption = tags.p(result.caption, class_="about") if result.caption else None
        parts = [
            tags.div(self._heading(job, position), None if position else caption, HTML(part), class_="output")
            for position, part in enumerate(result.parts)
            if part
        ]
        notes = [] if job.reassurance is None else [tags.p(text, class_="doubt") for text in result.warnings]
        if job.reassurance and not notes:
            notes = [tags.p(job.reassurance, class_="reassurance")]
        copy = tags.button("Copy", type="button", class_=f"copy {SMALL_BUTTON}")
        code = tags.details(tags.summary("Python for this result"), copy, tags.pre(job.script), class_="script")
        return TagList(*parts[:1], *notes, *parts[1:], code if any(o.title for o in job.outputs) else None)

    def _heading(self, job: Job, position: int) -> Tag | None:
        output = job.outputs[position]
        name = "-".join(re.findall(r"\w+", f"{output.title} {job.about}".lower()))[:LONGEST_FILE_NAME]
        address = f"{self._downloads}&job={digest(job)}&file={position}"
        links = [
            tags.a(format.upper(), href=f"{address}.{format}", download=f"{name}.{format}")
            for format in FORMATS.get(output.kind, ())
        ]
        return tags.header(tags.h2(output.title), links) if output.title else None

    async def _download(self, http: HttpRequest) -> Response:
        with reactive.isolate():
            job = self._wanted()
        if isinstance(job, Job) and http.query_params.get("job") == digest(job):
            for position, output in enumerate(job.outputs):
                for format in FORMATS.get(output.kind, ()):
                    if http.query_params.get("file") == f"{position}.{format}":
                        request = Request(replace(job, outputs=(output,)), self._visit.folder, format)
                        if isinstance(file := await self._visit.pool.run(request), bytes):
                            return Response(file, media_type=mimetypes.guess_type(f"file.{format}")[0])
        return PlainTextResponse("This result is no longer there.", 404)
