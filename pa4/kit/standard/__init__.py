"""Tasks that come with their checks. An author gives the cases, and says what applies."""

from .plain_tasks import TextTask
from .tensor_tasks import FunctionTask, ModuleTask

__all__ = ["FunctionTask", "ModuleTask", "TextTask"]
