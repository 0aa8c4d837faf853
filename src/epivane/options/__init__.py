"""Every command and option, declared once for Python, the command line and the manual. Nothing heavy is imported."""

from epivane.options.commands import COMMANDS, AppOptions, Command
from epivane.options.declaring import Option, Parameter

__all__ = ["COMMANDS", "AppOptions", "Command", "Option", "Parameter"]
