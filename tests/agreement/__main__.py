"""The differential test's command line: `python -m tests.agreement --help`."""

import json
import random
import shlex
import sys
from pathlib import Path

import click

from tests.agreement import comparison, recorder
from tests.agreement.case import COMMITTED, Case, Scenario
from tests.agreement.scenarios import FAMILIES
from tests.support.programs import MissingProgramError

_FOLDER = click.Path(file_okay=False, path_type=Path)
_FAULTS_SHOWN = 3


@click.group()
def main():
    """Compare schedscope with the real kube-scheduler."""


@main.command()
@click.argument("folders", nargs=-1, type=_FOLDER)
def check(folders):
    """Replay recorded cases (by default the committed ones). Exits 1 unless every cycle agrees."""
    agreed = total = 0
    for folder in folders or sorted(COMMITTED.iterdir()):
        case = Case.load(folder)
        faults = comparison.disagreements(case)
        agreed += len(case.expected) - len(faults)
        total += len(case.expected)
        click.echo(f"{folder}: {len(case.expected) - len(faults)}/{len(case.expected)}")
        for fault in faults[:_FAULTS_SHOWN]:
            click.echo(f"  {fault}")
    click.echo(f"{agreed} of {total} cycles agree with kube-scheduler")
    sys.exit(agreed != total)


@main.command()
@click.argument("out", type=_FOLDER)
@click.argument("families", nargs=-1, type=click.Choice(list(FAMILIES)), metavar="[FAMILY]...")
@click.option("--seed", type=int, default=lambda: random.randrange(10**6), help="By default a random one.")
def record(out, families, seed):
    """Record one seed of each family (by default all) into new folders under OUT."""
    for family in families or FAMILIES:
        _record(FAMILIES[family](seed), out, f"{family}-{seed}")


@main.command()
@click.argument("out", type=_FOLDER)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def record_file(out, file):
    """Record a scenario of your own: {"cluster": [objects], "pods": [pods], "config": {...}}."""
    _record(Scenario(**json.loads(file.read_bytes())), out, file.stem)


@main.command()
@click.argument("folder", type=_FOLDER)
@click.argument("out", type=_FOLDER)
def unpack(folder, out):
    """Write a case out as plain files, and print the command that replays it."""
    click.echo(shlex.join(["schedscope", *Case.load(folder).unpack(out)]))


def _record(scenario, out, name):
    try:
        case = recorder.record(scenario)
    except MissingProgramError as error:
        raise click.ClickException(str(error)) from None
    folder = out / f"v{case.version}-{name}"
    case.save(folder)
    placed = sum(bool(outcome.get("node")) for outcome in case.expected)
    preempting = sum("victims" in outcome for outcome in case.expected)
    click.echo(f"{folder}: {len(case.expected)} cycles, {placed} placed, {preempting} preempting")


main(prog_name="python -m tests.agreement")
