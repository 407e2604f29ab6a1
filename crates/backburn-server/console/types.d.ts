// What the API answers. The OpenAPI document at /v1/openapi.json is the reference.

export type Verdict = "allow" | "ask" | "deny";
export type Role = "host" | "approver" | "admin";
export type Status = "pending" | "granted" | "used" | "refused" | "expired" | "withdrawn";

export interface Me {
  name: string;
  role: Role;
  actor: string | null;
  version: string;
}

export interface Reason {
  policy: string;
  verdict: Verdict;
  message: string;
  steps?: number[];
  target?: string;
}

export interface HeldCall {
  id: string;
  status: Status;
  created: string;
  expires: string;
  step: number;
  event: {
    session: string;
    type: string;
    actor?: string;
    cwd?: string;
    server?: string;
    tool?: string;
    arguments?: unknown;
    origin?: string;
    text?: string;
    result?: unknown;
  };
  modified_arguments?: unknown;
  reasons: Reason[];
}

export interface Change {
  policy: string;
  name: string;
  from: unknown;
  to: unknown;
  threshold?: number;
}

export interface Entry {
  number: number;
  time: string;
  session: string;
  step: number;
  type: string;
  verdict: Verdict;
  actor?: string;
  id?: string;
  server?: string;
  tool?: string;
  detail?: unknown;
  modified?: boolean;
  contained?: boolean;
  reasons?: Reason[];
  observed?: Reason[];
  changes?: Change[];
  brings?: { third_party: boolean; private: boolean };
  approval?: string;
}

export interface Session {
  id: string;
  parent?: string;
  actor?: string;
  last_event: string;
  calls: number;
  asks: number;
  denials: number;
  ledger: { lost: boolean; private: object | null; third_party: object | null };
}

export interface Diagnostic {
  line: number;
  column: number;
  message: string;
  help: string | null;
}

export interface Policy {
  name: string;
  level: string;
  use: string;
  with: unknown;
  mode: string;
}

export interface PolicyChange {
  revision: number;
  level: string;
  actor: string | null;
  by: string;
  time: string;
  text?: string | null;
}

export interface Host {
  name: string;
  actor: string | null;
  token: string;
  version: string | null;
  via: string | null;
  last_seen: string;
}

export interface Token {
  id: string;
  name: string;
  role: Role;
  actor: string | null;
  created: string;
  by: string;
  expires: string | null;
  revoked: string | null;
}

/** What a page is given. The signal fires when the person leaves it. */
export interface Visit {
  me: Me;
  /** False on a lone proxy's approval page, which has nothing but approvals. */
  isTeam: boolean;
  /** The part of the address after the page's name. */
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

export type Child = Node | string | number | false | null | undefined | Child[];
