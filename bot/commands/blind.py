"""`blind` and `leaderboard`, and the buttons of a round."""

from bot.chat.messages import Button, Reply
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Enqueue, Option, Topic
from bot.games import round_post
from bot.games.wishes import read_wish
from bot.store.guesses import Guess, Guessed
from bot.store.rounds import Round, cut_short, open_rounds
from generation.errors import SommelierError

_SECONDS, _MOST_SECONDS = 180, 25 * 60  # Slack's reply address lasts 30 minutes
_MOST_RANKED = 10
_ENDS_A_ROUND = r"(?:blind (?:reveal|answer|end|stop)|reveal)(?: it| the (?:answer|wine))?(?: now)?"
_CONSOLE = "console"  # where there is one player, so a guess ends the round


async def _blind(call: Call) -> Enqueue:
    wish = read_wish(call.argument, _SECONDS, _MOST_SECONDS)
    settings = await call.bot.workspaces.settings(call.place)
    model = await call.bot.parsers.default_model()
    job, content = round_post.new_round(wish, model, settings.engine)
    return Enqueue(round_post.LAYOUT, [[job]], content=content)


async def _pressed(call: Call) -> Guessed:
    handle, _, place = call.argument.partition(" ")
    choice = int(place) if place in ("0", "1", "2", "3") else None
    if not (guessed := await call.bot.rounds.guesses.record(Guess(call.command, handle, choice))):
        raise SommelierError("I no longer have that round. Start another with: blind")
    return guessed


async def _guess(call: Call) -> Reply | None:
    round, choice, is_new = await _pressed(call)
    if not (round.is_open or is_new) or choice is None:
        return await _too_late(call, round)
    if call.command.platform == _CONSOLE:
        return await _end(call, round)
    call.bot.rounds.sleeper.wake()
    said = round.puzzle.choices[choice]
    reveal = ("Reveal now", Button(round_post.REVEAL, round.puzzle.handle))
    return Reply(
        f"You said {said}. Only you can see this."
        if is_new
        else f"You have had your guess, and it stands: {said}.",
        buttons=[reveal] if round.asker == call.person else [],
    )


async def _too_late(call: Call, round: Round) -> Reply:
    if round.is_open:
        return Reply("That is not one of the choices.")
    return round_post.answer(round, await call.bot.rounds.guesses.close(round))


async def _reveal_pressed(call: Call) -> Reply | None:
    round = (await _pressed(call)).round
    return await (_reveal(call, [round]) if round.is_open else _too_late(call, round))


async def _reveal_typed(call: Call) -> Reply | None:
    if not (rounds := await open_rounds(call.bot.database, *call.place, call.command.channel)):
        return Reply("No round is open in this channel. Start one with: blind")
    return await _reveal(call, rounds)


async def _reveal(call: Call, rounds: list[Round]) -> Reply | None:
    """The caller's own latest, or for an admin anyone's."""
    own = [round for round in rounds if round.asker == call.person]
    if not (own or await call.is_admin(of_workspace=True)):
        return Reply("Only the person who started the round, or an admin, can end it early.")
    return await _end(call, (own or rounds)[0])


async def _end(call: Call, round: Round) -> Reply | None:
    await cut_short(call.bot.database, round.id)
    if call.command.platform == _CONSOLE:  # the next line of a script must wait for the answer
        await call.bot.rounds.settled()
        return None
    call.bot.rounds.sleeper.wake()
    return Reply(f"It was {round.puzzle.answer}. I am telling everyone.")


async def _leaderboard(call: Call) -> Reply:
    lines = await call.bot.rounds.guesses.leaderboard(call.place, call.person, _MOST_RANKED)
    return round_post.leaderboard(lines)


COMMANDS = [
    CommandSpec(
        "blind",
        _blind,
        refuse_if_slow=True,
        summary="guess the grape from its note",
        topic=Topic.GAMES,
        examples=["", "hard red 5 minutes", "reveal   (end your round now)"],
        phrasings=[r"(?:let['’]?s )?(?:play|start|another|new)(?: an?)? (.*\bblind\b.*)"],
        argument=Argument("level", "easy or hard"),
        options=[
            Option("level", "Easy unless you say", ["easy", "hard"]),
            Option("colour", "Either unless you say", ["red", "white"]),
            Option("minutes", "How long it stays open"),
        ],
        buttons=[
            ButtonSpec(round_post.AGAIN, _blind, refuse_if_slow=True),
            ButtonSpec(round_post.GUESS, _guess),
            ButtonSpec(round_post.REVEAL, _reveal_pressed),
        ],
        layouts=[round_post.LAYOUT],
    ),
    CommandSpec("reveal", _reveal_typed, phrasings=[_ENDS_A_ROUND]),
    CommandSpec(
        "leaderboard",
        _leaderboard,
        summary="the best blind tasters here",
        topic=Topic.GAMES,
        aliases=["scores", "blind score", "blind scores", "blind top"],
        phrasings=["(?:blind |show (?:me )?(?:the )?)?leader ?boards?"],
        options=[],
        buttons=[ButtonSpec(round_post.SCORES, _leaderboard)],
    ),
]
