"""A `reduce()` that another one overtakes puts back its own, older list, without the messages added since."""

import asyncio
from typing import Any

from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.contents import ChatHistorySummarizationReducer, ChatMessageContent

answers: asyncio.Queue[asyncio.Event] = asyncio.Queue()


class Summarizer(ChatCompletionClientBase):
    async def get_chat_message_contents(self, *args: Any, **kwargs: Any) -> list[ChatMessageContent]:
        answers.put_nowait(may_answer := asyncio.Event())
        await may_answer.wait()
        return [ChatMessageContent(role="assistant", content="a summary")]


async def keeps_the_newest(overtaken: bool) -> bool:
    history = ChatHistorySummarizationReducer(service=Summarizer(ai_model_id="any"), target_count=2)
    for number in range(3):
        history.add_user_message(f"prompt {number}")
        history.add_assistant_message(f"reply {number}")
    first = asyncio.create_task(history.reduce())
    held = await answers.get()
    if overtaken:
        second = asyncio.create_task(history.reduce())
        (await answers.get()).set()
        await second
    history.add_user_message("the newest")
    held.set()
    await first
    return "the newest" in [message.content for message in history.messages]


async def main() -> None:
    if await keeps_the_newest(overtaken=False) and not await keeps_the_newest(overtaken=True):
        print("DEFECT: the newest message, which no summary covers, is gone after two overlapping reduce() calls")


asyncio.run(main())
