"""Each engine in its fastest fair set-up: what can be parsed or built before a call arrives is, and is not timed."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import backburn
import cedarpy
from agent_os.policies import PolicyDocument, PolicyEvaluator
from dogwood.native import NativeAuthorizer
from invariant.analyzer import LocalPolicy
from omnigent.policies.types import EvaluationContext
from omnigent.runtime.policies.builder import build_policy_engine
from omnigent.spec.types import AgentSpec, FunctionPolicySpec, FunctionRef, GuardrailsSpec, Phase, PolicyAction
from omnigent.stores.conversation_store.sqlalchemy_store import SqlAlchemyConversationStore
from workload import READS, Call, Engine, Rule

# One loop for the async engines, so that no decision pays for starting one.
LOOP = asyncio.Runner()


def new_database() -> Path:
    return Path(tempfile.mkdtemp()) / "state.db"


class Backburn(Engine):
    package, setup = "backburn", "in memory"

    def __init__(self, rules: Sequence[Rule], store: str = "memory") -> None:
        policies = {
            rule.name: {
                "use": "risk_score",
                "with": {"points": {rule.read: 1}, "threshold": READS, "guard": [rule.send], "action": "deny"},
            }
            for rule in rules
        }
        self.guard = backburn.Guard({"defaults": False, "policies": policies}, store)

    def request(self, session: str, call: Call) -> Any:
        return {"session": session, "type": "tool_call", "id": call.id, "tool": call.tool}

    def allows(self, session: str, requests: Iterable[Any]) -> list[bool]:
        return [self.guard.decide(event)["verdict"] == "allow" for event in requests]


class StoredBackburn(Backburn):
    setup = "SQLite"

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.database = new_database()
        super().__init__(rules, str(self.database))


class Omnigent(Engine):
    package, setup = "omnigent", "SQLite, engine reused"
    calls_a_round = 20

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.database = new_database()
        self.store = SqlAlchemyConversationStore(f"sqlite:///{self.database}")
        self.spec = AgentSpec(spec_version=1, guardrails=GuardrailsSpec(policies=list(map(self.policy, rules))))

    @staticmethod
    def policy(rule: Rule) -> FunctionPolicySpec:
        settings = {
            "tool_points": {rule.read: 1},
            "threshold": READS,
            "guarded_tools": [rule.send],
            "escalate_action": "DENY",
            "state_key": rule.name,
        }
        function = FunctionRef("omnigent.policies.builtins.risk_score.risk_score_policy", settings)
        return FunctionPolicySpec(name=rule.name, on=None, function=function)

    def build(self, conversation: Any) -> Any:
        return build_policy_engine(
            spec=self.spec, conversation_id=conversation.id, conversation_store=self.store, conversation=conversation
        )

    def start(self) -> Any:
        return self.build(self.store.create_conversation())

    def request(self, session: Any, call: Call) -> Any:
        return EvaluationContext(Phase.TOOL_CALL, {"name": call.tool, "arguments": {}}, call.tool)

    def engine_for(self, session: Any) -> Any:
        return session

    def allows(self, session: Any, requests: Iterable[Any]) -> list[bool]:
        return LOOP.run(self.evaluate(lambda: self.engine_for(session), requests))

    @staticmethod
    async def evaluate(engine: Callable[[], Any], requests: Iterable[Any]) -> list[bool]:
        return [(await engine().evaluate(call)).action == PolicyAction.ALLOW for call in requests]


class OmnigentPerEvent(Omnigent):
    """As its server does it, and the only way in which it sees what another process has stored."""

    setup = "SQLite, engine per event"

    def start(self) -> Any:
        return self.store.create_conversation()

    def engine_for(self, session: Any) -> Any:
        return self.build(session)

    def fill(self, session: Any, calls: Sequence[Call]) -> None:
        """One engine stores the same state sooner."""
        requests = [self.request(session, call) for call in calls]
        engine = self.build(session)
        self.compare(calls, LOOP.run(self.evaluate(lambda: engine, requests)))


class Dogwood(Engine):
    package, setup = "dogwood-py", "in memory"
    calls_a_round = 100
    longest_session = 1_000

    def __init__(self, rules: Sequence[Rule]) -> None:
        tools = ", ".join(f"{rule.read}, {rule.send}" for rule in rules)
        self.schema = f"""namespace App {{
            entity Agent, Tool;
            action {tools} appliesTo {{ principal: Agent, resource: Tool, context: {{ input: {{}} }} }};
        }}"""
        self.policies = "permit(principal, action, resource);" + "".join(
            f"""forbid(principal, action == App::Action::"{rule.send}", resource)
            when temporal {{ count_within(24h, App::Action::"{rule.read}"::request{{}}) >= {READS} }};"""
            for rule in rules
        )

    def start(self) -> Any:
        # An authorizer for each session has only that session to search, and its events need no principal.
        return NativeAuthorizer(self.policies, self.schema, "decision event <A>::request { ...inputs(A) }")

    def request(self, session: Any, call: Call) -> Any:
        return f"App::Action::{call.tool}", 'App::Agent::"agent"', f'App::Tool::"{call.tool}"', {}

    def allows(self, session: Any, requests: Iterable[Any]) -> list[bool]:
        return [session.authorize_request(*request) == "Allow" for request in requests]


class Invariant(Engine):
    """Is handed the past with each call. The pending tool is a parameter, since `analyze_pending` would judge every
    earlier send again."""

    package, setup = "invariant-ai", "in memory"
    calls_a_round = 10
    longest_session = 1_000

    def __init__(self, rules: Sequence[Rule]) -> None:
        source = "from invariant import count\n" + "".join(
            f'\nraise "{rule.name}" if:\n'
            f'    input.tool == "{rule.send}"\n'
            f"    count(min={READS}):\n"
            "        (call: ToolCall)\n"
            f'        call.function.name == "{rule.read}"\n'
            for rule in rules
        )
        self.policy = LocalPolicy.from_string(source, optimize=True)

    def start(self) -> Any:
        return []

    def request(self, session: Any, call: Call) -> Any:
        return {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": {}}}

    def fill(self, session: Any, calls: Sequence[Call]) -> None:
        session.extend(self.request(session, call) for call in calls)

    def allows(self, session: Any, requests: Iterable[Any]) -> list[bool]:
        async def decide() -> list[bool]:
            verdicts = []
            for call in requests:
                verdicts.append(not (await self.policy.a_analyze(session, tool=call["function"]["name"])).errors)
                session.append(call)
            return verdicts

        return LOOP.run(decide())


class Stateless(Engine):
    """Is handed the count of reads, which the caller keeps for free."""

    setup = "stateless"

    def fill(self, session: Any, calls: Sequence[Call]) -> None:
        pass


class Cedar(Stateless):
    package = "cedarpy"

    def __init__(self, rules: Sequence[Rule]) -> None:
        source = "permit(principal, action, resource);" + "".join(
            f'forbid(principal, action == Action::"{rule.send}", resource) when {{ context.reads >= {READS} }};'
            for rule in rules
        )
        self.policies = cedarpy.PolicySet.from_str(source)
        self.entities = cedarpy.Entities.from_json_str("[]")

    def request(self, session: str, call: Call) -> Any:
        return {
            "principal": {"type": "Agent", "id": session},
            "action": {"type": "Action", "id": call.tool},
            "resource": {"type": "Tool", "id": call.tool},
            "context": {"reads": call.earlier_reads},
        }

    def allows(self, session: str, requests: Iterable[Any]) -> list[bool]:
        return [cedarpy.is_authorized(request, self.policies, self.entities).allowed for request in requests]


class Toolkit(Stateless):
    """Its rules have one condition each, so the count is given under the tool's name."""

    package = "agent-governance-toolkit-core"

    def __init__(self, rules: Sequence[Rule]) -> None:
        denials = [
            {"name": rule.name, "condition": {"field": rule.send, "operator": "gte", "value": READS}, "action": "deny"}
            for rule in rules
        ]
        document = PolicyDocument.model_validate({"rules": denials, "defaults": {"action": "allow"}})
        self.evaluator = PolicyEvaluator([document])

    def request(self, session: str, call: Call) -> Any:
        return {call.tool: call.earlier_reads}

    def allows(self, session: str, requests: Iterable[Any]) -> list[bool]:
        return [self.evaluator.evaluate(context).allowed for context in requests]


ENGINES: tuple[type[Engine], ...] = (
    Backburn,
    Toolkit,
    Cedar,
    Dogwood,
    Invariant,
    StoredBackburn,
    Omnigent,
    OmnigentPerEvent,
)
