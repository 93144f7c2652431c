from generation.wine.tables import tables
from tests.support.home import query


def write_telling_notes(bot):
    """Has the stand-in worker write notes that name their wine, and have its strongest clues."""
    echo = bot.worker.write

    async def write(model, request):
        note = await echo(model, request)
        if clues := tables().clues.get(note.variety):
            strongest = sorted(clues.weights, key=clues.weights.get)[-8:]
            text = f"This {note.variety} has {', '.join(strongest)}, no. {request.seed}."
            note = note.model_copy(update={"text": text})
        return note.model_copy(update={"engine": request.engine})

    bot.worker.write = write


def answer_in(home, channel):
    sql = "SELECT variety FROM reviews JOIN requests USING (id) WHERE channel = ? ORDER BY id"
    return query(home, sql, channel)[-1]["variety"]
