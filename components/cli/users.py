"""`alto users`: the administrator's view of a lab's members. It works while the server runs."""

import os
import secrets
import sys
import time
from typing import TYPE_CHECKING

import click

from alto_core.errors import InputError

if TYPE_CHECKING:
    from alto_core.storage.members import Member
    from alto_core.storage.store import Store

_DATA_DIR = click.option("--data-dir", help="The server's data folder.  [default: ALTO_DATA_DIR]")


@click.group(invoke_without_command=True)
@_DATA_DIR
@click.pass_context
def users(context: click.Context, data_dir: str | None) -> None:
    """List and manage the members of a hosted Alto."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@users.command("list")
@_DATA_DIR
def list_(data_dir: str | None) -> None:
    """List the members and their disk use, and any analyses that are in no account."""
    from alto_core.storage import members
    from alto_core.storage.quota import amount, disk_use

    store = _store(data_dir)
    names = {member.owner: member.name for member in members.everyone(store)}
    records = store.records()
    owners = list(dict.fromkeys([*names, *(record.owner for record in records)]))
    if not owners:
        click.echo(f"{store.root} has no members yet.")
        return
    width = max(len(names.get(owner, owner)) for owner in [*owners, "Member"])
    click.echo(f"{'Member':{width}}  Analyses       Disk  Last change")
    for owner in owners:
        owned = [record for record in records if record.owner == owner]
        listed = [record for record in owned if record.has_run or record.draft.auto_name]
        used, day = amount(disk_use(store, owned)), _day(owned[0].updated) if owned else ""
        line = f"{names.get(owner, owner):{width}}  {len(listed):8}  {used:>9}  {day}"
        click.echo(line.rstrip())
        if owner not in names and not owner.startswith("user:") and listed:
            # Their names are how the administrator can tell whose they are.
            titles = ", ".join(repr(record.plan.name) for record in listed[:5])
            click.echo(f"  In no account: {titles}{', …' if listed[5:] else ''}")


@users.command()
@click.argument("name")
@_DATA_DIR
def reset(name: str, data_dir: str | None) -> None:
    """Print a new password for a member, and sign them out everywhere."""
    from alto_core.storage import members

    store, password = _store(data_dir), "-".join(secrets.token_hex(2) for _ in range(4))
    member = members.set_password(store, _member(store, name).owner, password)
    click.echo(f"{member.name} can sign in with this password, and then change it:\n  {password}")


@users.command("hand-over")
@click.argument("giver", metavar="FROM")
@click.argument("heir", metavar="TO")
@_DATA_DIR
def hand_over(giver: str, heir: str, data_dir: str | None) -> None:
    """Give all the analyses of FROM to TO. Their share links keep working.

    Write each as `alto users` lists it. TO may also be user:NAME, for single sign-on.
    """
    store = _store(data_dir)
    with store.lock():
        _hand_over(store, _owner(store, giver), heir)


@users.command()
@click.argument("name")
@click.option("--to", "heir", metavar="NAME", help="The member who gets their analyses.")
@click.option("--delete-analyses", is_flag=True, help="Delete their analyses for good.")
@_DATA_DIR
def remove(name: str, heir: str | None, delete_analyses: bool, data_dir: str | None) -> None:
    """Remove a member, and hand over or delete their analyses."""
    from alto_core.storage import members

    if heir and delete_analyses:
        raise InputError("Give --to or --delete-analyses, not both.")
    store = _store(data_dir)
    with store.lock():
        owner = _owner(store, name)
        if heir:
            _hand_over(store, owner, heir)
        elif store.records(owner) and not delete_analyses:
            raise InputError(
                f"{name} has analyses. Give them to someone with --to NAME, or add "
                "--delete-analyses."
            )
        members.remove(store, owner)
    click.echo(
        f"Removed {name}. To keep them from joining again, change the lab password or token."
    )


def _hand_over(store: "Store", owner: str, name: str) -> None:
    from alto_core.storage import members

    heir = name if name.startswith("user:") else _member(store, name).owner
    if heir == owner:
        raise InputError(f"The analyses belong to {name} already. Name someone else.")
    count = members.hand_over(store, owner, heir)
    click.echo(f"Gave {count} {'analysis' if count == 1 else 'analyses'} to {name}.")


def _owner(store: "Store", name: str) -> str:
    """The owner that the list shows as `name`: a member, or the ID of someone with no account."""
    return name if store.records(name) else _member(store, name).owner


def _member(store: "Store", name: str) -> "Member":
    from alto_core.storage import members

    if (member := members.named(store, name)) is None:
        raise InputError(f"No account is named {name}. `alto users` lists them.")
    return member


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _store(data_dir: str | None) -> "Store":
    """The data folder, which may be given before or after the subcommand."""
    from alto_core.storage.store import Store

    from ..server.settings import Settings

    group = click.get_current_context().parent
    folder = Settings.load(data_dir=data_dir or (group and group.params["data_dir"])).folder
    if not (analyses := folder / "analyses").is_dir():
        raise InputError(f"{folder} is not Alto's data folder. Give --data-dir or ALTO_DATA_DIR.")
    if sys.platform != "win32" and os.geteuid() != analyses.stat().st_uid:
        raise InputError(
            f"Run this as the user who owns {folder}. The server could not read files that another "
            "user writes there."
        )
    return Store(folder)
