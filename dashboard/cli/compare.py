import re
from collections.abc import Sequence

import click
import msgspec

from dashboard.cli import comparing, terminal
from dashboard.cli.run_options import RunOptions, engine_options
from scoring import InputError, readers
from scoring.whatif import edits
from scoring.whatif.report import MEASURES, Report
from scoring.whatif.variant import Variant

_MOVES_SHOWN = 5


@click.command("compare")
@click.argument("files", nargs=-1, metavar="FILE...")
@engine_options
@click.option("--release", "releases", multiple=True, metavar="V", help="A variant on another Kubernetes release.")
@click.option("--drain", multiple=True, metavar="NODE", help="Cordon a node and move its pods.")
@click.option("--lose-zone", multiple=True, metavar="ZONE", help="Remove a zone's nodes.")
@click.option(
    "--add-nodes", multiple=True, metavar="NODE=N", help="Add N nodes like this one, with its DaemonSet pods."
)
@click.option("--scale", multiple=True, metavar="NS/WORKLOAD=N", help="Set a workload's replicas.")
@comparing.seeds_option
@comparing.afresh_option
@comparing.output_option
def command(
    *,
    files: tuple[str, ...],
    run: RunOptions,
    releases: tuple[str, ...],
    drain: tuple[str, ...],
    lose_zone: tuple[str, ...],
    add_nodes: tuple[str, ...],
    scale: tuple[str, ...],
    seeds: int,
    afresh: bool,
    style: str,
) -> None:
    """Schedule the same pods under several variants, side by side.

    Give --config once for each configuration. The first is the baseline; if it is all there is to compare, the
    cluster's own is. Changes to the cluster make one more variant, of the baseline with all of them.
    """
    changes: list[edits.Edit] = [edits.Drain(drain)] if drain else []
    changes += map(edits.LoseZone, lose_zone)
    changes += (edits.AddNodes(*_name_and_count("--add-nodes", text, 1, edits.MOST_NODES_ADDED)) for text in add_nodes)
    changes += (edits.Scale(*_name_and_count("--scale", text, 0, edits.MOST_REPLICAS)) for text in scale)

    configured = [Variant(str(path), readers.read_configuration(str(path))) for path in run.configs]
    others = [Variant(f"Kubernetes {release}", kubernetes_version=release) for release in releases]
    if changes:
        others.append(Variant(", ".join(map(str, changes)), edits=tuple(changes)))
    if not configured and not others:
        raise click.UsageError("There is nothing to compare: give --config, --release or a change to the cluster.")
    has_baseline = len(configured) > 1 or bool(configured and others)
    history = comparing.history_of(run.with_configs(run.configs[:1] if has_baseline else ()).start(files))
    variants = [*([] if has_baseline else [Variant("today")]), *configured, *others]

    report = comparing.compare(history, variants, seeds, afresh=afresh)
    if style == "json":
        click.echo(msgspec.json.encode(report.as_dict()))
    else:
        _print(report)


def _name_and_count(option: str, text: str, least: int, most: int) -> tuple[str, int]:
    name, _, count = text.rpartition("=")
    if not name or not re.fullmatch("[0-9]{1,9}", count) or not least <= int(count) <= most:
        raise InputError(f"{option} {text}: write NAME=N, where N is a whole number from {least} to {most:,}")
    return name, int(count)


def _print(report: Report) -> None:
    rows: list[Sequence[str]] = [["", *(column.name for column in report.variants)]]
    for name, measure in MEASURES.items():
        if name != "incomplete" or any(column.ranges[name][1] for column in report.variants):
            rows.append([measure.label, *(comparing.cell(column, name) for column in report.variants)])
    comparing.print_table(rows)
    comparing.print_legend(report)
    if report.moved_by_chance:
        click.echo(f"Another seed alone moves {report.moved_by_chance:,} of the first variant's pods.")
    for column in report.variants[1:]:
        if column.moves:
            causes = ", ".join(f"{cause} {count:,}" for cause, count in column.causes.items())
            lines = [
                f"  {move.pod}: {move.before or 'pending'} → {move.after or 'pending'} ({move.cause})"
                for move in column.moves
            ]
            click.echo(terminal.printable("\n".join([f"\nMoved in {column.name}: {causes}", *lines[:_MOVES_SHOWN]])))
