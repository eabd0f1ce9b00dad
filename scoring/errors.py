class InputError(ValueError):
    """Something that a user gave us is wrong. The message is written for them, and is shown without a traceback."""


class ConfigurationError(InputError):
    """The KubeSchedulerConfiguration is wrong. The message names the field; the caller knows the file."""
