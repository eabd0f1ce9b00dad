"""What `compare` and `tune` share: running the jobs on every core, and printing the report."""

import concurrent.futures
import functools
import os
from collections.abc import Container, Sequence

import click

from dashboard.cli import terminal
from scoring import Scheduler
from scoring.scheduler.opening import TODAYS_VIEW
from scoring.whatif import comparison
from scoring.whatif.history import History
from scoring.whatif.outcome import Outcome, run_job
from scoring.whatif.report import MEASURES, Column, Report, build_report
from scoring.whatif.variant import Variant

_ARROWS = {"higher": "▲ ", "lower": "▼ ", None: ""}

seeds_option = click.option(
    "--seeds",
    type=click.IntRange(1, comparison.MOST_SEEDS),
    default=comparison.DEFAULT_SEEDS,
    show_default=True,
    metavar="N",
    help="Run each variant this many times, to tell an effect from the luck of ties.",
)
afresh_option = click.option(
    "--afresh", is_flag=True, help="Place the running pods anew too.  [default: if nothing is pending]"
)
output_option = click.option(
    "-o", "--output", "style", type=click.Choice(["table", "json"]), default="table", show_default=True
)


def history_of(scheduler: Scheduler) -> History:
    terminal.tell_notes(note for note in scheduler.notes if note != TODAYS_VIEW)
    return History(scheduler.checkpoint())


def compare(history: History, variants: Sequence[Variant], seeds: int, *, afresh: bool) -> Report:
    jobs = comparison.plan_jobs(history, variants, seeds, afresh=afresh)
    notes = comparison.notes_on(jobs)
    terminal.tell_notes(notes)
    outcomes: list[Outcome] = []
    with concurrent.futures.ProcessPoolExecutor(min(len(jobs), os.cpu_count() or 1)) as pool:
        finished = pool.map(functools.partial(run_job, History(history.checkpoint, history.batches)), jobs)
        outcomes.extend(terminal.with_progress(finished, lambda: len(jobs) - len(outcomes)))
    return build_report(jobs, outcomes, notes)


def cell(column: Column, measure: str) -> str:
    """The range over the seeds, with an arrow if it is clear of the first variant's."""
    low, high = map(MEASURES[measure].show, column.ranges[measure])
    return _ARROWS[column.effects.get(measure)] + (low if low == high else f"{low} – {high}")


def print_table(rows: Sequence[Sequence[str]], text_columns: Container[int] = (0,)) -> None:
    """The first row is the heading. Figures are aligned to the right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    layout = "   ".join(f"{{:{'<' if index in text_columns else '>'}{width}}}" for index, width in enumerate(widths))
    for number, row in enumerate(rows):
        click.secho(terminal.printable(layout.format(*row).rstrip()), bold=number == 0)


def print_legend(report: Report) -> None:
    seeds = f"Ranges are over {len(report.seeds)} seeds; " if len(report.seeds) > 1 else ""
    click.echo(f"\n{seeds}▲ and ▼ mark a clear difference from the first variant. Cost is in {report.cost_unit}.")
