"""The critic as an engine, so that `score` goes through the queue like any request."""

from generation.engines.critic.critic import Critic
from generation.engines.protocol import Draft, Job, OneAtATime


class CriticEngine(OneAtATime):
    def __init__(self, critic: Critic) -> None:
        self._critic = critic

    def write(self, job: Job) -> list[Draft]:
        (verdict,) = self._critic.judge([job.resolved.opening])
        text = str(verdict)
        return [Draft(text, len(text.split()), 0, 0.0, subject="", score=int(verdict.points + 0.5))]
