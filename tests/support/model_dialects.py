"""The four model APIs that the agent CLIs speak: reading a history, and streaming one reply."""

import json
import re
import uuid
from dataclasses import dataclass

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


@dataclass
class Call:
    id: str
    name: str
    arguments: dict | str


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def offered_tools(body):
    pending = [*(body.get("tools") or ())]
    pending += [
        item for item in body.get("input") or () if isinstance(item, dict) and "tools" in item
    ]
    names = set()
    while pending:
        tool = pending.pop()
        if group := tool.get("tools") or tool.get("functionDeclarations"):
            pending += group
        elif name := tool.get("function", tool).get("name"):
            names.add(name)
    return names


def _entries(role, content):
    """History entries for a message's content, less the notes that CLIs add as the user."""
    for part in [{"text": content}] if isinstance(content, str) else content or ():
        if part.get("type") == "tool_result" or "functionResponse" in part:
            yield "result", "\n".join(strings(part))
        elif role in ("user", "assistant") and (
            text := _REMINDER.sub("", part.get("text", "")).strip()
        ):
            yield role, text


class Messages:
    paths = ("/messages", ":streamRawPredict")

    def history(self, body):
        return [entry for m in body["messages"] for entry in _entries(m["role"], m["content"])]

    def reply(self, answer, body):
        if isinstance(answer, Call):
            opening = {"type": "tool_use", "id": answer.id, "name": answer.name, "input": {}}
            rest, reason = (
                {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)},
                "tool_use",
            )
        else:
            opening, rest, reason = (
                {"type": "text", "text": ""},
                {"type": "text_delta", "text": answer},
                "end_turn",
            )
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "content": [],
        }
        message |= {
            "model": body.get("model", "named-in-the-path"),
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0},
        }
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": opening},
            {"type": "content_block_delta", "index": 0, "delta": rest},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": reason},
                "usage": {"output_tokens": OUTPUT_TOKENS},
            },
            {"type": "message_stop"},
        ]


class Responses:
    paths = ("/responses",)

    def history(self, body):
        found = []
        for item in body["input"]:
            if item.get("type", "").endswith("_call_output"):
                found.append(("result", "\n".join(strings(item["output"]))))
            else:
                found += _entries(item.get("role"), item.get("content"))
        return found

    def reply(self, answer, body):
        if not isinstance(answer, Call):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": answer}],
            }
        elif isinstance(answer.arguments, str):
            item = {"type": "custom_tool_call", "call_id": answer.id, "name": answer.name}
            item["input"] = answer.arguments
        else:
            item = {"type": "function_call", "call_id": answer.id, "name": answer.name}
            item["arguments"] = json.dumps(answer.arguments)
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = sum(usage.values())
        return [
            {"type": "response.output_item.done", "item": item},
            {
                "type": "response.completed",
                "response": {"id": f"resp_{uuid.uuid4().hex}", "usage": usage},
            },
        ]


class Chat:
    paths = ("/chat/completions",)

    def history(self, body):
        found = []
        for message in body["messages"]:
            if message["role"] == "tool":
                found.append(("result", "\n".join(strings(message["content"]))))
            else:
                found += _entries(message["role"], message.get("content"))
        return found

    def reply(self, answer, body):
        said, reason = {"content": answer}, "stop"
        if isinstance(answer, Call):
            function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
            said = {
                "tool_calls": [
                    {"index": 0, "id": answer.id, "type": "function", "function": function}
                ]
            }
            reason = "tool_calls"
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = sum(usage.values())
        chunk = {
            "id": uuid.uuid4().hex,
            "object": "chat.completion.chunk",
            "created": 0,
            "model": body["model"],
        }
        return [
            chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **said}}]},
            chunk
            | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
            "[DONE]",
        ]


class Gemini:
    paths = (":streamGenerateContent", ":generateContent")

    def history(self, body):
        roles = {"model": "assistant", "user": "user"}
        return [
            entry
            for m in body["contents"]
            for entry in _entries(roles.get(m.get("role")), m["parts"])
        ]

    def reply(self, answer, body):
        part = {"text": answer}
        if isinstance(answer, Call):
            part = {
                "functionCall": {"id": answer.id, "name": answer.name, "args": answer.arguments}
            }
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        usage["totalTokenCount"] = sum(usage.values())
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": usage}]


DIALECTS = (Messages(), Responses(), Chat(), Gemini())
