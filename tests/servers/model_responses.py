"""OpenAI's Responses protocol, with the rules that the service enforces."""

from .model_types import (
    Call,
    Quirk,
    Request,
    arguments_text,
    event,
    parse_arguments,
    pieces,
    require,
    require_fields,
    require_tool,
    seals,
)

FIELDS = {"model", "instructions", "input", "tools", "stream", "store", "include", "reasoning"}
FIELDS |= {"max_output_tokens", "prompt_cache_key", "parallel_tool_calls", "text", "metadata"}
FIELDS |= {"temperature"}


def openai_error(status, message, details):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None} | details}


def bearer_key(headers):
    return headers.get("authorization", "").removeprefix("Bearer ")


class Responses:
    prefix = "openai"
    default_name = "gpt-6.2-sol"
    path = "/v1/responses"
    federation = "openai"
    reasons = True
    error = staticmethod(openai_error)
    key_in = staticmethod(bearer_key)

    def environment(self, url, key):
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": key}

    def seals(self, body):
        return seals([body["model"], body.get("instructions"), body.get("tools")], body["input"])

    def caches(self, body):
        return True

    def read(self, body, headers, digests):
        require_fields(body, FIELDS)
        require(body.get("store") is False, "the code under review would be stored")
        require(body["max_output_tokens"] >= 16, "max_output_tokens: below minimum value")
        for tool in body.get("tools", []):
            require(tool["type"] == "function" and tool["strict"] is False, "invalid strict schema")
            require_tool(tool["name"], tool["parameters"])
        request = Request(
            model=body["model"],
            system=body.get("instructions", ""),
            tools=[tool["name"] for tool in body.get("tools", [])],
            max_output=body["max_output_tokens"],
        )
        owed = {}
        previous = None
        for item, seal in zip(body["input"], digests, strict=False):
            kind = item.get("type") or item["role"]
            from_model = kind in ("message", "function_call")
            require(from_model or previous != "reasoning", "reasoning without its following item")
            require(
                not (from_model and self.reasons)
                or previous in ("reasoning", "message", "function_call"),
                f"{kind} was provided without its required 'reasoning' item",
            )
            if from_model and previous in ("user", "function_call_output"):
                request.results = []
            self.read_item(request, kind, item, owed, seal)
            previous = kind
        require(previous in ("user", "function_call_output"), "the input ends with the model's")
        require(not owed, "No tool output found for function call")
        return request

    def read_item(self, request, kind, item, owed, seal):
        if kind == "reasoning":
            require(item.get("encrypted_content"), "Items are not persisted", 404)
            require(item["encrypted_content"] == seal, "encrypted content could not be verified")
            request.results = []
        elif kind == "message":
            require(item.get("phase") == "commentary", "the message lost its phase")
        elif kind == "function_call":
            require(isinstance(item["arguments"], str), "arguments: expected a string")
            call = Call(item["name"], parse_arguments(item["arguments"]), item["call_id"])
            owed[call.id] = call
            request.calls.append(call)
        elif kind == "function_call_output":
            require(item["call_id"] in owed, "No tool call found for function call output")
            owed.pop(item["call_id"]).result = item["output"]
            request.results.append(item["output"])
        else:
            require(kind == "user", f"unexpected item {kind}")
            require(not owed, "No tool output found for function call")
            request.messages.append(item["content"])

    def overflow(self):
        message = "Your input exceeds the context window of this model."
        return 400, openai_error(400, message, {"code": "context_length_exceeded"})

    def error_event(self, message):
        return event({"type": "error", "code": "server_error", "message": message})

    def busy_event(self, message):
        error = {"code": "rate_limit_exceeded", "message": message}
        return event({"type": "response.failed", "response": {"status": "failed", "error": error}})

    def items(self, reply):
        if self.reasons:
            yield {
                "type": "reasoning",
                "id": "rs_1",
                "summary": [],
                "encrypted_content": reply.seal,
            }
        parts = [{"type": "output_text", "text": text, "annotations": []} for text in reply.texts]
        if reply.stop == "refusal":
            parts = [{"type": "refusal", "refusal": "I cannot help with that."}]
        if parts:
            message = {"type": "message", "id": "msg_1", "role": "assistant"}
            yield message | {"phase": "commentary", "content": parts}
        for call in reply.calls:
            item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id}
            yield item | {"name": call.name, "arguments": arguments_text(call)}

    def events(self, reply, body):
        response = {"id": "resp_1", "status": "in_progress", "error": None, "output": []}
        yield event({"type": "response.created", "response": response})
        for index, item in enumerate(self.items(reply)):
            place = {"output_index": index}
            started = {"type": item["type"], "id": item["id"]}
            yield event({"type": "response.output_item.added", "item": started} | place)
            kind = "function_call_arguments" if "arguments" in item else "output_text"
            text = "".join(part.get("text", "") for part in item.get("content", []))
            for piece in pieces(item.get("arguments", text)):
                yield event({"type": f"response.{kind}.delta", "delta": piece} | place)
            yield event({"type": "response.output_item.done", "item": item} | place)
            response["output"].append(item)
        response["status"] = "completed"
        if reply.stop == "truncated":
            response["status"] = "incomplete"
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        if reply.usage:
            response["usage"] = {
                "input_tokens": reply.usage.input,
                "input_tokens_details": {"cached_tokens": reply.usage.cached},
                "output_tokens": reply.usage.output,
            }
        yield event({"type": f"response.{response['status']}", "response": response})


class WithoutReasoning(Responses):
    default_name = "gpt-4.1"
    reasons = False

    def read(self, body, headers, digests):
        if "reasoning.encrypted_content" in body.get("include", []):
            raise Quirk("Encrypted content is not supported with this model.")
        return super().read(body, headers, digests)
