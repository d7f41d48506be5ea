"""The one exception that users are meant to see."""


class EndeError(Exception):
    """A mistake that the user can mend. The message gives the place, the cause and the remedy."""
