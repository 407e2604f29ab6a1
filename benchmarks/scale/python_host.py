"""Decides a file of events, prints the CPU time and the decisions, and waits to have its memory read."""

import json
import sys
import time
from pathlib import Path

import backburn

events = json.loads(Path(sys.argv[2]).read_text())
start = time.process_time()
guard = backburn.Guard(policy=sys.argv[1])
decisions = [guard.decide(event) for event in events]
print(json.dumps([time.process_time() - start, decisions]), flush=True)
sys.stdin.read()
