"""The ways in which a message can fail to leave, sorted by who else must wait for it."""


class DeliveryFailed(Exception):
    """This recipient cannot be reached now. Its later messages wait behind this one."""


class ServerUnavailable(DeliveryFailed):
    """The mail server cannot be used at all, so no other recipient need be tried now."""


class MessageRefused(DeliveryFailed):
    """This very message is refused for good. Later ones may still pass, and must not wait."""
