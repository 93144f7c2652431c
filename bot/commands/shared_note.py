"""A member's note, posted because they asked. It is queued as a text for the critic to score, so
it keeps the rules for typed words: it stays in its channel, trains nothing, and can be erased."""

from bot.chat.messages import Button, Reply
from bot.commands.review_post import REMOVE
from bot.commands.spec import Call, Enqueue
from bot.delivery.jobs import Delivery, Job, Layout
from bot.notes.reading import for_the_critic
from bot.store.notes import Note
from generation.errors import SommelierError
from generation.guards.abuse import is_abusive
from generation.text.words import tidy


async def post(call: Call, note: Note) -> Enqueue:
    if is_abusive(tidy(f"{note.label}: {note.text}")):
        raise SommelierError("I won't post those words. The note stays, for you alone.")
    model = await call.bot.parsers.default_model()
    job = Job(for_the_critic(note.text), model, votable=False)
    content = {"label": note.label, "text": note.text, "family": note.family}
    return Enqueue(LAYOUT, [[job]], content=content)


def _finished(delivery: Delivery, vote_buttons: bool) -> Reply:
    (job,), note, asker = delivery.jobs, delivery.content, delivery.address.get("asker")
    assert job.result
    return Reply(
        f"“{note['text']}”\n\nThe critic's guess: {job.result.text}",
        title=note["label"],
        byline=f"Tasted by {asker}" if asker else "",
        footer="A member's own note. Only the guess is a model's.",
        family=note["family"],
        buttons=[(REMOVE.label, Button(REMOVE.name, job.handle))],
    )


LAYOUT = Layout("shared note", lambda *_: Reply("Pouring…"), _finished)
