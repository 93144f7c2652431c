"""What the app asks of a workspace. A test holds it to the calls made, and to docs/slack.md."""

from bot.chat.messages import Unreachable

SCOPES = [
    "commands",
    "chat:write",
    "channels:join",
    "reactions:read",
    "reactions:write",
    "users:read",
]
OPTIONAL_SCOPES = {
    "files:write": "stats has no chart, and exports cannot be sent",
    "channels:read": "a new workspace gets no welcome in its first channel",
}
"""Each with what is lost without it."""

_REMEDIES = {
    "missing_scope": "add the scope files:write under OAuth & Permissions, and reinstall the app",
    "messages_tab_disabled": "turn on the Messages tab under App Home in the app's settings",
}


def remedy(error: Exception) -> str:
    """For a file that could not be sent, which an app made from an older manifest can cause."""
    if isinstance(error, Unreachable) and (step := _REMEDIES.get(str(error))):
        return f"Whoever runs me must {step}."
    return "Slack did not take it. Try again in a moment."
