import { type AnyQuery, ALL_QUERIES } from '../../apps/api/queries/store.js';
import type { Coverage } from '../../libs/domain/coverage/model.js';
import { bearer, openApi, operations, routeOf } from './api.js';

function holdsCoverage(schema: unknown, visited = new Set<string>()): boolean {
  const names = [...JSON.stringify(schema).matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name]) => name!);
  return names.some(
    (name) =>
      name === 'Coverage' || (!visited.has(name) && holdsCoverage(openApi.components.schemas[name], visited.add(name))),
  );
}

/** Every question whose answer has a coverage anywhere in it, so that a new one is walked without being named. */
export const COVERED: readonly AnyQuery[] = ALL_QUERIES.filter(({ path }) =>
  holdsCoverage(operations().find((operation) => operation.path === path).responses[200]),
);

/** What the routes about one thing are asked about. It must be on record, or they answer 404. */
export interface Subjects {
  /** A queue has its name too. */
  namespace: string;
  /** A Pod's. */
  uid: string;
  groupId: string;
  node: string;
  workload: { kind: string; name: string };
}

export interface WalkOptions {
  token?: string;
  /** Each is given to every question that takes it. */
  filters?: Record<string, string>;
  /** Walks only the questions that take this parameter. */
  taking?: string;
}

export interface Visited {
  name: string;
  status: number;
  /** Undefined if the question was refused. */
  coverage: Coverage | undefined;
  answer: any;
}

function queryFor({ name, path, parameters }: AnyQuery, subjects: Subjects, filters: Record<string, string>) {
  const { namespace, uid, groupId, node, workload } = subjects;
  const known = {
    uid,
    id: groupId,
    feature: 'F',
    ...(path.startsWith('/nodes/') ? { name: node } : workload),
    ...(path.startsWith('/queues/') && { name: namespace }),
    namespace,
  };
  const required = Object.entries(parameters.shape).filter(([, schema]) => !schema.safeParse(undefined).success);
  const own = required.map(([parameter]) => {
    if (!(parameter in known)) throw new Error(`The walk has no value for "${parameter}" of ${path}. Add one.`);
    return [parameter, known[parameter as keyof typeof known]];
  });
  const taken = Object.entries(filters).filter(([filter]) => filter in parameters.shape);
  return { ...(name === 'exportBundle' && { namespace }), ...Object.fromEntries([...taken, ...own]) };
}

/** Asks every question that has a coverage, over REST. */
export async function walk(url: string, subjects: Subjects, options: WalkOptions = {}): Promise<Visited[]> {
  const { token, filters = {}, taking } = options;
  const visited: Visited[] = [];
  for (const question of COVERED.filter(({ parameters }) => taking === undefined || taking in parameters.shape)) {
    const route = routeOf(question.path, queryFor(question, subjects, filters));
    const response = await fetch(`${url}/api/v1${route}`, { headers: bearer(token) });
    const answer: any = await response.json();
    const coverage = 'gaps' in answer ? answer : (answer.content ?? answer).coverage;
    if (response.ok && !coverage) throw new Error(`The walk cannot find the coverage of ${route}.`);
    visited.push({ name: question.name, status: response.status, coverage, answer });
  }
  return visited;
}

/** By question: `complete`, the reasons of its gaps, or the status of its refusal. */
export function verdicts(visited: readonly Visited[]): Record<string, string> {
  const verdict = ({ status, coverage }: Visited): string => {
    if (!coverage) return String(status);
    return coverage.complete ? 'complete' : [...new Set(coverage.gaps.map(({ reason }) => reason))].sort().join();
  };
  return Object.fromEntries(visited.map((one) => [one.name, verdict(one)]));
}

/** What `verdicts` gives if every question has this verdict, but for the exceptions. */
export function everywhere(visited: readonly Visited[], verdict: unknown, exceptions: Record<string, unknown> = {}) {
  return Object.fromEntries(visited.map(({ name }) => [name, exceptions[name] ?? verdict]));
}
