"""The commands that change the model, which are for those who run the bot."""

from dataclasses import replace
from functools import partial

from bot.chat.messages import Button, Destination, Reply
from bot.commands import admin_replies
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Permission
from bot.store.audit import audit, latest_entries
from bot.store.duels import records_of
from bot.store.models import active_models
from bot.store.standings import tallies_of

_MODELS_LISTED = 8
_ENTRIES_LISTED = 5


async def _retrain(call: Call) -> Reply:
    if call.command.platform == "slack" and await call.bot.retraining.slack.needs_asking():
        buttons = [(answer.label, Button(answer.name, "0")) for answer in _ANSWERS]
        return replace(admin_replies.SLACK_QUESTION, buttons=buttons)
    return await _start(call)


async def record_consent(agrees: bool, call: Call) -> None:
    await call.bot.retraining.slack.answer(agrees)
    answered = "agreed" if agrees else "declined"
    await audit(call.bot.database, call.who, f"{answered} to train on Slack votes")


async def _answer(agrees: bool, call: Call) -> Reply:
    await record_consent(agrees, call)
    return await _start(call)


async def _start(call: Call) -> Reply:
    command = call.command
    here = Destination(command.workspace, command.channel, command.address)
    retrain = await call.bot.retraining.start(call.who, command.platform, here)
    call.bot.retrain_progress.follow(retrain)
    return Reply(retrain.about)


async def _status(call: Call) -> Reply:
    retraining, reply = call.bot.retraining, Reply("There has been no retrain yet.")
    if running := await retraining.running():
        reply = admin_replies.progress(*running)
    elif latest := await retraining.records.latest():
        cut_off = latest._replace(state="failed", reason="it was cut off before it had ended")
        reply = admin_replies.result(cut_off if latest.state == "running" else latest)
    entries = admin_replies.audit_log(await latest_entries(call.bot.database, _ENTRIES_LISTED))
    return replace(reply, body=f"{reply.body}\n\n{entries}".strip())


async def _cancel(call: Call) -> Reply:
    if not (running := await call.bot.retraining.running()):
        return Reply("No retrain is running.")
    await call.bot.worker.cancel_run(running[0].name)
    await audit(call.bot.database, call.who, "cancelled a retrain")
    return Reply("Cancelling it. The active model stays as it is.")


async def _models(call: Call) -> Reply:
    active = set((await active_models(call.bot.database)).values())
    tallies = await tallies_of(call.bot.database, None)
    models = await call.bot.worker.models()
    listed = dict.fromkeys([*list(models)[-_MODELS_LISTED:], *sorted(active & set(models))])
    duels = await records_of(call.bot.database, None)
    # Only the active ones' duels, or the list would outgrow a message. They name their rivals.
    lines = [
        admin_replies.model_line(
            name, models[name], active, tallies, duels if name in active else ()
        )
        for name in listed
    ]
    footer = "A star marks the active one. In brackets are 95% intervals."
    return Reply("\n\n".join(lines), title="Model versions", footer=footer)


async def _rollback(call: Call) -> Reply:
    bot, wanted = call.bot, call.argument.lower() or None
    version = await bot.retraining.registry.roll_back(wanted, call.who)
    bot.retrain_progress.in_background(bot.retraining.load(version))
    return Reply(f"{version} is now active.")


_ADMIN = Permission.ADMIN
_ANSWERS = [
    ButtonSpec("agree", partial(_answer, True), _ADMIN, label="Use Slack votes"),
    ButtonSpec("decline", partial(_answer, False), _ADMIN, label="Leave them out"),
]
_VERSION = Argument("version", "By default, the previous one")

COMMANDS = [
    CommandSpec("retrain", _retrain, _ADMIN, summary="Learn from the votes", buttons=_ANSWERS),
    CommandSpec("status", _status, _ADMIN, summary="Show how the latest retrain stands"),
    CommandSpec("cancel", _cancel, _ADMIN, summary="Stop the retrain that is running"),
    CommandSpec("models", _models, _ADMIN, summary="List the model versions"),
    CommandSpec(
        "rollback", _rollback, _ADMIN, summary="Go back to an earlier model", argument=_VERSION
    ),
]
