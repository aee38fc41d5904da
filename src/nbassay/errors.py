"""The two ways in which nbassay stops and asks for a person."""


class Refusal(Exception):
    """A command cannot go on. The message names the cause and the mend."""


class NeedsAttention(Exception):
    """One submission cannot be graded. The message tells a TA why; the batch goes on."""
