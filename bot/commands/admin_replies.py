"""The wording of replies to admins."""

from collections.abc import Container, Sequence
from datetime import UTC, datetime

from bot.chat.messages import Reply
from bot.commands.presentation import engine_title
from bot.store.audit import Entry
from bot.store.duels import Record, Writer
from bot.store.retrains import Retrain
from bot.store.standings import Tally, wilson
from generation.artifacts.folder import Manifest
from generation.request.feedback import RunState

SLACK_QUESTION = Reply(
    title="May votes from Slack train the model?",
    body="Slack's developer policy forbids training a large language model on Slack data, with no "
    "exception for consent. I would use only my own reviews and their vote totals, but a thumb may "
    "count as Slack data. Read the policy, and decide. I will remember your answer, and the "
    "setting slack.train_on_votes overrides it.",
    link=("Slack's developer policy", "https://docs.slack.dev/developer-policy"),
)
_BAR = 20
_MOST_DUEL_LINES = 3


def progress(retrain: Retrain, run: RunState) -> Reply:
    done = round(_BAR * run.share)
    bar = f"{'▰' * done}{'▱' * (_BAR - done)} {run.share:.0%}  {run.remark}"
    return Reply(bar, title="Retraining", footer=retrain.about)


def result(retrain: Retrain) -> Reply:
    reason = retrain.reason.rstrip(".")
    body = f"{retrain.parent} stays active: {reason}."
    if retrain.state == "promoted":
        body = f"{retrain.model} is now active: {reason}. To go back: rollback"
    elif retrain.model:  # it passed the gate, but someone switched models meanwhile
        body = f"{retrain.model} was not activated: {reason}"
    return Reply(body, title=f"Retrain {retrain.state}")


def audit_log(latest: Sequence[Entry]) -> str:
    return "\n".join(
        f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC  {who} {what}"
        for at, who, what in latest
    )


def approval(up: int, down: int) -> str:
    if not up + down:
        return "no votes"
    low, high = wilson(up, down)
    return f"{up / (up + down):.0%} approval ({low:.0%} to {high:.0%})"


def duel_line(record: Record) -> str:
    def name(writer: Writer) -> str:
        return f"{engine_title(writer.engine)}, {writer.model}"

    won, lost = record.won + record.tied / 2, record.lost + record.tied / 2
    share, (low, high) = won / (won + lost), wilson(won, lost)
    return (
        f"{name(record.writer)} against {name(record.rival)}: {share:.0%} win rate ({low:.0%} to "
        f"{high:.0%}); won {record.won:,}, tied {record.tied:,}, lost {record.lost:,}"
    )


def model_line(
    version: str,
    manifest: Manifest | str,
    active: Container[str],
    tallies: Sequence[Tally],
    duels: Sequence[Record] = (),
) -> str:
    """And under it, how it has done against other versions, and its engines against each other."""
    if isinstance(manifest, str):
        return f"{'*' if version in active else ' '} {version}  cannot be used: {manifest}"
    figures = ", ".join(f"{name} {value:,.10g}" for name, value in manifest.metrics.items())
    mine = [tally for tally in tallies if tally.model == version]
    liked = approval(sum(t.up for t in mine), sum(t.down for t in mine))
    line = (
        f"{'*' if version in active else ' '} {version}  {manifest.created:%Y-%m-%d}  "
        f"{manifest.base}  {liked}  {figures}"
    )
    fought = [
        record if record.writer.model == version else record.reversed()
        for record in duels
        if version in (record.writer.model, record.rival.model)
    ]
    fought.sort(key=lambda record: record.rival.model == version)  # other versions first
    return "\n    ".join([line, *map(duel_line, fought[:_MOST_DUEL_LINES])])
