import type { Description, Printed } from '../../domain/printed/model.js';
import { indentOf } from '../read/chatter.js';
import { freeText, withoutQuotedValues } from '../slim/redact.js';
import { effectiveRequests } from '../slim/requests.js';
import { defined, integer, labels, text } from '../slim/values.js';

/** A line of a description, and those that are indented below it. */
interface Field {
  key: string;
  value: string;
  indent: number;
  below: Field[];
}

const ORDINARY_WAITS = new Set<unknown>(['ContainerCreating', 'PodInitializing']);

function outline(lines: readonly string[]): Field {
  const open: Field[] = [{ key: '', value: '', indent: -1, below: [] }];
  for (const line of lines.filter((each) => each.trim() !== '')) {
    const colon = line.search(/:(?:\s|$)/);
    const key = colon < 0 ? '' : line.slice(0, colon).trim();
    const field = { key, value: line.slice(colon + 1).trim(), indent: indentOf(line), below: [] };
    while (open.at(-1)!.indent >= field.indent) open.pop();
    open.at(-1)!.below.push(field);
    open.push(field);
  }
  return open[0]!;
}

const under = (field: Field | undefined, key: string): Field | undefined =>
  field?.below.find((each) => each.key === key);

function valueOf(field: Field | undefined, key: string): string | undefined {
  const value = under(field, key)?.value;
  return value === '<none>' ? undefined : text(value);
}

/** A description shows neither which init containers keep running, nor a runtime's overhead. */
function requestsOf(pod: Field): Description['requests'] {
  if (['Init Containers', 'Runtime Class Name', 'Resources'].some((key) => under(pod, key))) return undefined;
  const containers = (under(pod, 'Containers')?.below ?? []).map((container) => {
    const amounts = under(container, 'Requests')?.below ?? [];
    return { resources: { requests: Object.fromEntries(amounts.map(({ key, value }) => [key, value])) } };
  });
  return effectiveRequests({ containers }, {});
}

function selectorOf(field: Field | undefined): Description['nodeSelector'] {
  const pairs = field ? [field, ...field.below].map(({ value }) => value.split('=')) : [];
  return labels(Object.fromEntries(pairs.filter((pair) => pair.length === 2)));
}

function descriptionOf(pod: Field): Description {
  const containers = ['Init Containers', 'Containers'].flatMap((key) => under(pod, key)?.below ?? []);
  const states = containers.flatMap((container) => under(container, 'State') ?? []);
  const waits = states.flatMap((state) => (state.value === 'Waiting' && valueOf(state, 'Reason')) || []);
  const failed = states.find((state) => state.value === 'Terminated' && valueOf(state, 'Exit Code') !== '0');
  // A paste that lost its indentation has the containers' fields among the Pod's, but after them.
  const end = pod.below.findIndex(({ key }) => key === 'IP' || key.endsWith('Containers'));
  const head = { ...pod, below: end < 0 ? pod.below : pod.below.slice(0, end) };
  const exitReason = valueOf(failed, 'Reason');
  return defined({
    status: valueOf(head, 'Status')?.split(' ')[0],
    reason: valueOf(head, 'Reason'),
    message: freeText(withoutQuotedValues(under(head, 'Message')?.value ?? '')),
    node: text(valueOf(head, 'Node')?.split('/')[0]),
    nominated: valueOf(pod, 'NominatedNodeName'),
    requests: requestsOf(pod),
    nodeSelector: selectorOf(under(pod, 'Node-Selectors')),
    waiting: [...new Set(waits)].filter((reason) => !ORDINARY_WAITS.has(reason)),
    exit: failed && {
      reason: exitReason === 'Error' ? undefined : exitReason,
      exitCode: integer(valueOf(failed, 'Exit Code')),
    },
  });
}

/** The lines of one description, up to its Events. Undefined if it is of anything but a Pod. */
export function describedPod(lines: readonly string[]): Printed | undefined {
  const pod = outline(lines);
  const [name, namespace] = [valueOf(pod, 'Name'), valueOf(pod, 'Namespace')];
  if (!name || !under(pod, 'Node') || !under(pod, 'Status')) return undefined;
  const [kind, owner] = (valueOf(pod, 'Controlled By') ?? valueOf(pod, 'Controllers'))?.split('/') ?? [];
  const controller = kind && owner ? { kind, name: owner } : undefined;
  return defined({ kind: 'Pod', namespace, name, owner: controller, description: descriptionOf(pod), events: [] });
}
