"""`top` and `stats`: how the reviews have gone down."""

from collections.abc import Sequence

from bot.chat.messages import Reply
from bot.commands.admin_replies import approval, duel_line
from bot.commands.presentation import engine_title
from bot.commands.spec import Call, CommandSpec
from bot.store.duels import records_of
from bot.store.standings import Tally, favourites, tallies_of, wilson

_MOST_TALLIES, _MOST_RECORDS = 10, 6


async def _top(call: Call) -> Reply:
    here = call.command
    if not (
        best := await favourites(call.bot.database, here.platform, here.workspace, here.channel)
    ):
        return Reply("No favourites in this channel yet. Give a review that you like a 👍.")
    return Reply(
        "\n\n".join(f"{f.variety} · 👍 {f.up}  👎 {f.down}\n{f.text}" for f in best),
        title="This channel's favourites",
        footer="Written by a model. Reviews with words that someone typed are left out.",
    )


async def _stats(call: Call) -> Reply:
    here = call.command.platform, call.command.workspace
    if not (tallies := await tallies_of(call.bot.database, here)):
        return Reply("Nothing has been poured here yet. Try: /sommelier pinot positive")
    reviews, up, down = (sum(getattr(t, n) for t in tallies) for n in ("reviews", "up", "down"))
    lines = [
        f"{engine_title(t.engine)}, {t.model}: {t.reviews:,} poured, {approval(t.up, t.down)}"
        for t in tallies[:_MOST_TALLIES]
    ]
    footer = "Approval is the share of votes that are 👍, with its 95% interval."
    if duels := (await records_of(call.bot.database, here))[:_MOST_RECORDS]:
        lines += ["", "Duels", *map(duel_line, duels)]
        footer += " A duel goes to the note with more votes, and a tie is half a win."
    return Reply(
        "\n".join([f"{reviews:,} poured · 👍 {up:,} · 👎 {down:,}", "", *lines]),
        title="The cellar book",
        footer=footer,
        picture=_chart([t for t in tallies[:_MOST_TALLIES] if t.up + t.down]),
    )


def _chart(tallies: Sequence[Tally]) -> bytes | None:
    from bot.commands.chart import interval_chart  # Pillow is not worth loading until someone asks

    rows = []
    for tally in tallies:
        low, high = wilson(tally.up, tally.down)
        share = tally.up / (tally.up + tally.down)
        rows.append((f"{tally.engine}, {tally.model}", low, share, high))
    return interval_chart(rows) if rows else None


COMMANDS = [
    CommandSpec("top", _top, summary="this channel's favourites"),
    CommandSpec("stats", _stats, summary="how the notes have gone down here"),
]
