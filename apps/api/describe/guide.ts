// What the OpenAPI document says in words, beyond each route's own summary and parameters.
import type { Audience } from '../access/policy.js';
import { MESSAGE_SCHEMA_FILE } from './responses.js';

export const INTRODUCTION = [
  'The record of a Kubernetes cluster’s scheduling decisions.',
  'A response’s `coverage` says whether it could lack something. Only if that is `complete` does an empty list mean that nothing happened.',
  'Responses may gain fields, and a string with known values may gain more. Those are listed in `x-extensible-enum`.',
  `The JSON Schema of the messages in Kafka is at \`/api/v1/${MESSAGE_SCHEMA_FILE}\`.`,
].join('\n\n');

/** Each with the first segments of its routes. A generated client has a module or a class for each. */
const TAGS: [name: string, description: string, segments: string[]][] = [
  ['Pods', 'What happened to Pods, and why they waited.', ['pods', 'entries', 'placements', 'fit']],
  ['Workloads', 'Deployments, Jobs and their like, and finding things by name.', ['workloads', 'lookup']],
  ['Nodes', 'Nodes, their changes and the rollout of their features.', ['nodes', 'features', 'rollout']],
  ['Groups', 'Gangs and other groups of Pods, and their queues.', ['groups', 'queues']],
  ['Findings', 'What went wrong: broken rules, incidents and postmortems.', ['findings', 'incidents', 'report']],
  ['Statistics', 'Figures on waits, nominations, groups and usage.', ['stats', 'overview']],
  ['Feed', 'Every change, for programs that follow the record.', ['feed']],
  ['Policies', 'Whether placement policies were kept.', ['policies', 'check']],
  ['Evidence', 'Observations, and the proof that none has changed.', ['observations', 'ledger', 'export', 'verify']],
  ['Uploads', 'Sending files and audit logs.', ['import', 'audit']],
  ['Admin', 'Looking after the store.', ['access-log', 'holds', 'prune', 'erase', 'set-aside', 'rebuild']],
  ['Server', 'What this server is, and what it has on record.', ['info', 'sign-in', 'clusters', 'coverage']],
];

export const tags = TAGS.map(([name, description]) => ({ name, description }));

export function tagOf(path: string): string {
  const tag = TAGS.find(([, , segments]) => segments.includes(path.split('/')[1]!));
  if (!tag) throw new Error(`${path} has no tag. List its first segment in apps/api/describe/guide.ts.`);
  return tag[0];
}

export const CALLERS: Record<Audience | 'anyone', string> = {
  anyone: 'It needs no token.',
  reader: 'The response holds only what the caller may read.',
  auditor: 'It is for auditors and admins.',
  admin: 'It is for admins.',
  storeAuditor: 'It is for the auditors and admins of the whole store.',
  storeAdmin: 'It is for the admins of the whole store.',
  webhook: 'It needs the audit token.',
};

export const PROBLEMS = {
  400: 'A parameter is unknown or has a bad value.',
  401: 'The token is missing or not valid.',
  403: 'The caller lacks the role.',
  404: 'There is no such thing, or the caller may not see it.',
  413: 'The request or its answer is too large.',
  422: 'The data is of a newer format.',
  429: 'Too many streams or uploads are open, or a verify, a prune or a rebuild is under way.',
  431: 'The URL and the headers are too long.',
  500: 'The server failed. Its log has the cause.',
  503: 'The store, the API server or the issuer cannot be reached.',
};
