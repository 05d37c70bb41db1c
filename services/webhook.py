"""Posting a message as JSON to a pager or a chat room."""

import html
import re

from services.delivery import DeliveryFailed, MessageRefused
from services.errors import SourceUnavailable
from services.http import HttpError, fetch

DEADLINE_SECONDS = 15.0
_ABOUT_THE_CONTENT = (400, 413, 422)


def chat_text(text: str) -> str:
    """Chat services read <...> as a link or a mention, and @channel as a call to everyone."""
    return re.sub(r"@(?=channel|everyone|here|all)", "@\u200b", html.escape(text, quote=False))


def post(url: str, message_id: str, body: bytes) -> None:
    headers = {"Content-Type": "application/json", "Idempotency-Key": message_id}
    try:
        # A redirect would turn the POST into a GET, and report success for a lost message.
        reply = fetch(
            url,
            method="POST",
            data=body,
            headers=headers,
            allow_redirects=False,
            deadline_seconds=DEADLINE_SECONDS,
            max_bytes=2**20,
        )
    except SourceUnavailable as error:
        is_final = isinstance(error, HttpError) and error.status in _ABOUT_THE_CONTENT
        raise (MessageRefused if is_final else DeliveryFailed)(str(error)) from None
    except ValueError:
        raise DeliveryFailed("the webhook's URL is not valid") from None
    if reply.status >= 300:
        raise DeliveryFailed(f"{reply.host} redirected the call; give the final URL")
    if reply.body.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        raise DeliveryFailed(f"{reply.host} answered with a web page, as a sign-in portal does")
