import click
import msgspec

from dashboard.cli import comparing, terminal
from dashboard.cli.run_options import RunOptions, engine_options
from scoring import Scheduler
from scoring.whatif import capacity
from scoring.whatif.variant import Variant


@click.command("capacity")
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--pod", required=True, metavar="NS/NAME", help="A running or pending pod of the input.")
@engine_options
@click.option(
    "--limit",
    type=click.IntRange(1, capacity.MOST_COPIES),
    default=capacity.MOST_COPIES,
    metavar="N",
    help="Stop counting at N.",
)
@comparing.output_option
def command(*, files: tuple[str, ...], pod: str, run: RunOptions, limit: int, style: str) -> None:
    """Count how many more of a pod fit, and say what runs out first."""
    scheduler = comparing.history_of(run.start(files)).start(Scheduler, Variant("today"), run.seed)
    answer = capacity.count_copies(scheduler, capacity.find_pod(scheduler, pod), limit)
    if style == "json":
        click.echo(msgspec.json.encode(answer))
        return
    click.secho(terminal.printable(answer.sentence), bold=True)
    for heading, limits in (("RUNS OUT", answer.runs_out), ("NEVER FITS", answer.never_fits)):
        if limits:
            click.echo()
            comparing.print_table([[heading, "NODES"], *([each.reason, f"{each.nodes:,}"] for each in limits)])
