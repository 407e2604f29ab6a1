//! Omnigent's events, played as backburn's.

use backburn_guard::{Decision, Verdict};
use serde_json::{Value, json};

use crate::support::{self, Rig};

/// Fixed, so that no scenario straddles the end of a day.
const NOW: &str = "2026-05-14T12:00:00Z";

pub struct Player<'a> {
    handler: &'a str,
    policy: &'a str,
    rig: Rig,
    /// The fields that each event carries.
    common: Value,
    /// The total and model that were last reported.
    spent: Option<(Option<f64>, Value)>,
    accepted_usd: f64,
    has_approved: bool,
    asked: Option<String>,
    /// Calls that await their results, as Omnigent wrote them, with their ids.
    running: Vec<(Value, String)>,
}

impl<'a> Player<'a> {
    pub fn new(handler: &'a str, policy: &'a str) -> Self {
        let mut player = Self {
            handler,
            policy,
            rig: Rig::new(policy),
            common: json!({"time": NOW}),
            spent: None,
            accepted_usd: 0.0,
            has_approved: false,
            asked: None,
            running: Vec::new(),
        };
        if handler.contains("subagent_cost") {
            player.send(json!({"type": "start", "session": "root"}));
            player.common["parent"] = "root".into();
        }
        player
    }

    pub fn play(&mut self, event: &Value) -> Decision {
        let (data, context) = (&event["data"], &event["context"]);
        self.report_cost(context);
        let decision = match event["type"].as_str().unwrap() {
            "tool_call" => self.call(data),
            "tool_result" => self.result(&event["request_data"], &data["result"]),
            "response" => self.send(json!({"type": "response", "text": data})),
            "request" => self.request(data),
            // backburn does not stand between an agent and its model: it sees this text when it arrives.
            "llm_request" => self.prompt("third_party", [&data["system_prompt_preview"], &data["last_user_message"]]),
            other => panic!("an event of the type {other}"),
        };
        if event["approve"] == true {
            self.approve();
        }
        decision
    }

    fn send(&mut self, mut event: Value) -> Decision {
        event.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        let decision = self.rig.send(event);
        if let Some(ticket) = &decision.approval {
            self.asked = Some(ticket.id.to_string());
        }
        decision
    }

    fn approve(&mut self) {
        if let Some(id) = self.asked.take() {
            self.has_approved = true;
            self.send(json!({"type": "approval", "id": id, "granted": true}));
        }
    }

    /// As in the hooks, an attachment is not the person's words: it follows the prompt as a result that no call asked for.
    fn request(&mut self, data: &Value) -> Decision {
        let mut decision = self.prompt("person", [&data["user_content"]]);
        for file in data["attachments"].as_array().into_iter().flatten() {
            if decision.verdict == Verdict::Allow {
                decision = self.send(json!({"type": "tool_result", "id": "attachment", "result": file["text"]}));
            }
        }
        decision
    }

    fn prompt<'v>(&mut self, origin: &str, parts: impl IntoIterator<Item = &'v Value>) -> Decision {
        let parts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        if parts.is_empty() {
            return Decision::from_reasons(Vec::new());
        }
        self.send(json!({"type": "prompt", "origin": origin, "text": parts.join("\n")}))
    }

    fn call(&mut self, data: &Value) -> Decision {
        let decision = self.send(support::call(data["name"].as_str().unwrap(), data["arguments"].clone()));
        if decision.verdict == Verdict::Allow {
            self.running.push((data.clone(), self.rig.last_id()));
        }
        decision
    }

    /// Scenarios often leave out the call that a result answers. It is made first, unless calls are what is counted.
    fn result(&mut self, request: &Value, result: &Value) -> Decision {
        let id = match self.running.iter().rposition(|(call, _)| call == request) {
            Some(position) => self.running.remove(position).1,
            None if self.handler.contains("max_tool_calls") => "uncalled".into(),
            None => {
                match self.call(request).verdict {
                    Verdict::Allow => _ = self.running.pop(),
                    Verdict::Ask => self.approve(),
                    Verdict::Deny => {}
                }
                self.rig.last_id()
            }
        };
        self.send(json!({"type": "tool_result", "id": id, "result": result}))
    }

    /// Omnigent gives running totals with each event, and backburn takes each addition as a `usage` event.
    fn report_cost(&mut self, context: &Value) {
        let is_per_user = self.handler.contains("cost.user_");
        let days = context["user_daily_cost"].as_array().map_or(&[][..], Vec::as_slice);
        let days = days.iter().take(if self.handler.contains("daily") { 1 } else { usize::MAX });
        let each = |key: &'static str| days.clone().filter_map(move |day| day[key].as_f64());
        let usage = context.get("subtree_usage").or(context.get("usage"));
        let total = match usage {
            _ if is_per_user => Some(each("cost_usd").sum()),
            Some(usage) => usage["total_cost_usd"].as_f64(),
            None => Some(0.0),
        };
        let before = |player: &Self| player.spent.as_ref().and_then(|(total, _)| *total).unwrap_or(0.0);
        // Spending never falls, so a lower total starts another history, unless it leans on an approval in this one.
        if total.is_some_and(|total| total < before(self)) && !self.has_approved {
            *self = Self::new(self.handler, self.policy);
        }
        self.common["actor"] = if is_per_user { "user".into() } else { context["actor"]["run_as"].clone() };

        let accepted = each("ask_approved_usd").fold(0.0, f64::max);
        if accepted > self.accepted_usd {
            self.accepted_usd = accepted;
            self.approve();
        }
        let now = (total.map(|total| total.max(before(self))), context["model"].clone());
        if self.spent.as_ref().map_or(now != (Some(0.0), Value::Null), |spent| *spent != now) {
            let added = now.0.map(|total| ((total - before(self)) * 1e9).round() / 1e9);
            self.send(json!({"type": "usage", "model": now.1, "cost_usd": added}));
            self.spent = Some(now);
        }
    }
}
