"""How each provider's API spells a conversation, and its answer. `Chat` is the default."""

from sessionspec_reference.dialects.anthropic import Anthropic
from sessionspec_reference.dialects.chat import Chat
from sessionspec_reference.dialects.common import Dialect, Said
from sessionspec_reference.dialects.gemini import Gemini
from sessionspec_reference.dialects.responses import Responses

__all__ = ["Anthropic", "Chat", "Dialect", "Gemini", "Responses", "Said"]
