"""A scripted model: it answers a known prompt with a fixed series of tool calls."""

import json
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .apis import Api, Call, Json

# A call, or a function from the results so far to a call.
Step = Call | Callable[[list[str]], Call]


@dataclass
class Script:
    prompt: str
    steps: Sequence[Step]
    # What the client told the model after each step.
    results: list[str] = field(default_factory=list)
    made: int = 0

    def advance(self, results: list[str]) -> Call | None:
        if len(self.results) < self.made:
            self.results.append(results[-1])
        if self.made == len(self.steps):
            return None
        step = self.steps[self.made]
        self.made += 1
        return step if isinstance(step, Call) else step(self.results)


class Model:
    def __init__(self, api: Api) -> None:
        self.requests: list[Json] = []
        self._api = api
        self._scripts: list[Script] = []
        self._errors: list[Exception] = []
        self._lock = threading.Lock()

    def expect(self, prompt: str, steps: Sequence[Step]) -> Script:
        """Plays `steps` in whichever conversation is given `prompt`, a sub-agent's too."""
        script = Script(prompt, steps)
        self._scripts.append(script)
        return script

    def saw(self, text: str) -> bool:
        return json.dumps(text)[1:-1] in json.dumps(self.requests)

    def check(self, client_output: str) -> None:
        """Fails if a step failed, or a script was not played to its end."""
        if self._errors:
            raise self._errors[0]
        for script in self._scripts:
            assert len(script.results) == len(script.steps), f"unfinished: {script}\n{client_output}"

    def respond(self, _path: str, body: bytes) -> tuple[str, str]:
        call = None
        with self._lock:
            try:
                call = self._next_call(json.loads(body or "{}"))
            except Exception as error:  # `check` raises it in the test's own thread.
                self._errors.append(error)
        return "text/event-stream", self._api.stream(call, uuid.uuid4().hex)

    def _next_call(self, request: Json) -> Call | None:
        self.requests.append(request)
        # Clients also ask for titles and summaries, and offer no tools then.
        if not request.get("tools"):
            return None
        for prompt in reversed(self._api.prompts(request)):
            for script in reversed(self._scripts):
                if script.prompt in prompt:
                    return script.advance(self._api.results(request))
        return None
