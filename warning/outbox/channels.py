"""The ways out: a mail server, .eml files where there is none, and webhooks."""

from services import mail, webhook
from services.delivery import DeliveryFailed, MessageRefused
from services.files.atomic import write_whole
from services.secrets import read_secret
from services.store.outbox import Delivery
from warning.bulletins.recipients import people
from warning.config.desk import EmailConfig, Recipient
from warning.context import Context


def is_webhook(recipient: str) -> bool:
    return recipient.startswith("webhook:")


def hand_over(context: Context, delivery: Delivery, text: str, body: bytes) -> None:
    """Raises DeliveryFailed unless the message was accepted."""
    if is_webhook(delivery.recipient):
        entries = [each.entries[0] for each in people(context) if each.key == delivery.recipient]
        if not entries:
            raise DeliveryFailed("this webhook is no longer in the config")
        webhook.post(webhook_url(entries[0]), delivery.message_id.strip("<>"), body)
    elif context.config.email is None:
        write_whole(context.state_dir / "mail" / f"{delivery.id:06d}-{delivery.kind}.eml", body)
    else:
        server = mail_server(context.config.email)
        try:
            mail.send(server, delivery.recipient, body)
        except MessageRefused:  # a size limit or a content filter may still let the words through
            mail.send(server, delivery.recipient, mail.as_plain_text(body, text))


def webhook_url(entry: Recipient) -> str:
    url = entry.webhook or read_secret(entry.webhook_secret or "")
    if not url:
        raise DeliveryFailed(f"the secret {entry.webhook_secret} is not set")
    if not url.startswith(("http://", "https://")):
        raise DeliveryFailed(f"the secret {entry.webhook_secret} is not an http or https URL")
    return url


def mail_server(email: EmailConfig) -> mail.Server:
    return mail.Server(
        host=email.host,
        port=email.port or (465 if email.security == "tls" else 25),
        security=email.security,
        sender=email.sender,
        username=email.username,
        password=read_secret("smtp_password") if email.username else None,
        ca_file=email.ca_file,
    )
