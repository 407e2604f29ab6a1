//! Asks the models that policies want to hear, all at once.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use backburn_core::model::{Inquiry, NoReply, Reply};
use backburn_core::resolve::{Answers, Question};
use foldhash::HashSet;

use crate::chat;

/// Deadlines run from `started`, so that an event which needs several rounds of questions still keeps to them.
pub(crate) fn consult(questions: &[Question], started: Instant, answers: &mut Answers) {
    let inquiries = questions.iter().filter_map(|question| match question {
        Question::Model(inquiry) => Some(inquiry),
        _ => None,
    });
    let inquiries: HashSet<_> = inquiries.collect();
    thread::scope(|scope| {
        let start = |inquiry| (inquiry, thread::Builder::new().spawn_scoped(scope, move || ask(inquiry, started)));
        let running: Vec<(&Arc<Inquiry>, _)> = inquiries.into_iter().map(start).collect();
        for (inquiry, thread) in running {
            let reply = thread.ok().and_then(|thread| thread.join().ok());
            answers
                .replies
                .insert(inquiry.clone(), reply.unwrap_or_else(|| Err(NoReply::new("the request broke off"))));
        }
    });
}

pub(crate) fn decline(questions: &[Question], answers: &mut Answers) {
    for question in questions {
        if let Question::Model(inquiry) = question {
            answers.replies.insert(inquiry.clone(), Err(NoReply::new("models are not asked in this run")));
        }
    }
}

fn ask(inquiry: &Arc<Inquiry>, started: Instant) -> Reply {
    let message = chat::complete(&inquiry.endpoint, &inquiry.body, started.elapsed())?;
    Ok(message["content"].as_str().unwrap_or_default().into())
}
